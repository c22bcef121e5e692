cfgprof_layer(estimate USES graph)
