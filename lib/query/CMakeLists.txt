cfgprof_layer(query USES storage analysis LIBRARIES PkgConfig::RapidJSON)
