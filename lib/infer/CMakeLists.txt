cfgprof_layer(infer USES graph)
