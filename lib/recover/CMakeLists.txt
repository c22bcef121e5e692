cfgprof_layer(recover USES elf isa)
set_source_files_properties(demangle.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)  # libiberty clashes with glibc
