file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(cfgprof_test_support STATIC ${sources})
cfgprof_publish_headers(cfgprof_test_support support)
target_link_libraries(cfgprof_test_support PUBLIC cfgprof_model Catch2::Catch2 rapidcheck)
target_compile_definitions(cfgprof_test_support PUBLIC CATCH_CONFIG_FAST_COMPILE)
set_source_files_properties(paths.cpp PROPERTIES COMPILE_DEFINITIONS
  "SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\";BINARY_DIR=\"${PROJECT_BINARY_DIR}\"")
set_source_files_properties(main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)  # it configures catch.hpp
