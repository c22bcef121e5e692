find_path(TOML_INCLUDE_DIR toml++/toml.h REQUIRED)  # used as headers alone

add_executable(cfgprofd)
cfgprof_sources(cfgprofd)
cfgprof_optimise_for_size(cfgprofd)
cfgprof_publish_headers(cfgprofd daemon)
target_link_libraries(cfgprofd PRIVATE cfgprof_options cfgprof_ingest cfgprof_serve)
target_include_directories(cfgprofd SYSTEM PRIVATE ${TOML_INCLUDE_DIR})
target_compile_definitions(cfgprofd PRIVATE "CFGPROF_SYSCONFDIR=\"${CMAKE_INSTALL_FULL_SYSCONFDIR}\"")
set_target_properties(cfgprofd PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
install(TARGETS cfgprofd)
