add_subdirectory(common)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(cfgprof ${sources})
target_link_libraries(cfgprof PRIVATE cfgprof_common cfgprof_report cfgprof_export cfgprof_serve)
set_target_properties(cfgprof PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
install(TARGETS cfgprof)
