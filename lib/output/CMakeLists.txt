cfgprof_layer(output USES graph LIBRARIES PkgConfig::RapidJSON)
