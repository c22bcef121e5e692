find_path(PFM_HEADERS perfmon/pfmlib_perf_event.h REQUIRED)  # the library is loaded on demand
pkg_check_modules(LIBBPF REQUIRED IMPORTED_TARGET libbpf libelf zlib)  # a static libbpf needs the other two
cfgprof_layer(collect USES isa LIBRARIES PkgConfig::LIBBPF EXCLUDE "/translator/")
set_source_files_properties(perf/event_names.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)  # libpfm4 clashes with Linux

include(lookahead/Program.cmake)
cfgprof_embed(cfgprof_collect lookahead_object ${object})
cfgprof_embed(cfgprof_collect older_lookahead_object ${older_object})
target_compile_definitions(cfgprof_collect PRIVATE ${XXHASH_DEFINITIONS})
