cfgprof_layer(ingest USES collect storage analysis)
