pkg_check_modules(MICROHTTPD REQUIRED IMPORTED_TARGET libmicrohttpd)
cfgprof_layer(serve USES query web)
cfgprof_optimise_for_size(cfgprof_serve)
target_link_libraries(cfgprof_serve PRIVATE PkgConfig::MICROHTTPD)
