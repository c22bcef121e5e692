# What cfgprof and cfgprofd share.
find_package(CLI11 REQUIRED)
cfgprof_layer(options USES model LIBRARIES CLI11::CLI11)
set_source_files_properties(command_line.cpp PROPERTIES COMPILE_DEFINITIONS "CFGPROF_VERSION=\"${PROJECT_VERSION}\"")
