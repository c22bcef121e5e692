pkg_check_modules(LIBELF REQUIRED IMPORTED_TARGET GLOBAL libelf libdw zlib)
pkg_check_modules(NETTLE REQUIRED IMPORTED_TARGET GLOBAL nettle)
find_library(IBERTY iberty REQUIRED)
cfgprof_layer(elf USES model LIBRARIES PkgConfig::LIBELF PkgConfig::NETTLE ${IBERTY})
