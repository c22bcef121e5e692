find_package(nlohmann_json REQUIRED)
cfgprof_test(hardware USES fakes ingest query output LIBRARIES nlohmann_json::nlohmann_json SAMPLES)

add_executable(print_attrs child/print_attrs.cpp)
target_link_libraries(print_attrs PRIVATE cfgprof_collect)
add_dependencies(test_hardware print_attrs cfgprof)
