add_subdirectory(isa)

pkg_check_modules(LIBELF REQUIRED IMPORTED_TARGET GLOBAL libelf libdw zlib)
find_library(IBERTY iberty REQUIRED)
cfgprof_layer(binary USES isa LIBRARIES PkgConfig::LIBELF PkgConfig::NETTLE ${IBERTY} tsl::robin_map EXCLUDE "^isa/")
set_source_files_properties(elf/demangle.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)  # libiberty clashes with glibc
