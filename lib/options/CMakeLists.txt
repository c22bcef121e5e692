# What cfgprof and cfgprofd share.
find_package(CLI11 REQUIRED)
cfgprof_layer(options USES model LIBRARIES CLI11::CLI11)
cfgprof_optimise_for_size(cfgprof_options)
target_compile_definitions(cfgprof_options PRIVATE "CFGPROF_VERSION=\"${PROJECT_VERSION}\"")
