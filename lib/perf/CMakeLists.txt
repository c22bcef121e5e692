find_library(PFM pfm REQUIRED)
find_path(XXHASH xxhash.h REQUIRED)
cfgprof_layer(perf USES model LIBRARIES ${PFM})
set_source_files_properties(data_input.cpp PROPERTIES COMPILE_DEFINITIONS XXH_INLINE_ALL)
set_source_files_properties(event_names.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)  # libpfm4 clashes with Linux
