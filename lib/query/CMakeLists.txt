cfgprof_layer(query USES storage analysis ingest LIBRARIES PkgConfig::RapidJSON)
