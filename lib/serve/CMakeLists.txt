pkg_check_modules(HTTPLIB REQUIRED IMPORTED_TARGET cpp-httplib)
cfgprof_layer(serve USES query web)
target_link_libraries(cfgprof_serve PRIVATE PkgConfig::HTTPLIB)
