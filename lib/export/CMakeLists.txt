pkg_check_modules(RapidJSON REQUIRED IMPORTED_TARGET GLOBAL RapidJSON)
cfgprof_layer(export USES graph LIBRARIES PkgConfig::RapidJSON)
