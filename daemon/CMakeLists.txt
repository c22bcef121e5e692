pkg_check_modules(systemd REQUIRED IMPORTED_TARGET libsystemd)
find_path(TOML_INCLUDE_DIR toml++/toml.h REQUIRED)  # used as headers alone

file(GLOB sources CONFIGURE_DEPENDS *.cpp network/*.cpp)
add_executable(cfgprofd ${sources})
target_link_libraries(cfgprofd PRIVATE cfgprof_common cfgprof_export cfgprof_serve PkgConfig::systemd)
target_include_directories(cfgprofd PRIVATE .)
target_include_directories(cfgprofd SYSTEM PRIVATE ${TOML_INCLUDE_DIR})
set_source_files_properties(main.cpp PROPERTIES
                            COMPILE_DEFINITIONS "CFGPROF_SYSCONFDIR=\"${CMAKE_INSTALL_FULL_SYSCONFDIR}\"")
set_target_properties(cfgprofd PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
install(TARGETS cfgprofd)
