pkg_check_modules(systemd REQUIRED IMPORTED_TARGET libsystemd)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(cfgprofd ${sources})
target_link_libraries(cfgprofd PRIVATE cfgprof_common PkgConfig::systemd)
set_target_properties(cfgprofd PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
install(TARGETS cfgprofd)
