cfgprof_layer(ingest USES collect storage analysis)
cfgprof_optimise_for_size(cfgprof_ingest)
