find_package(nlohmann_json REQUIRED)
cfgprof_test(hardware USES fakes ingest query output LIBRARIES nlohmann_json::nlohmann_json SAMPLES)
add_dependencies(test_hardware cfgprof)
