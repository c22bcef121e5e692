pkg_check_modules(LIBELF REQUIRED IMPORTED_TARGET GLOBAL libelf)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET GLOBAL libxxhash)
find_library(IBERTY iberty REQUIRED)
cfgprof_layer(elf USES model LIBRARIES PkgConfig::LIBELF PkgConfig::XXHASH ${IBERTY})
