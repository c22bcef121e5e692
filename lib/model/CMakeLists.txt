cfgprof_layer(model USES base)
