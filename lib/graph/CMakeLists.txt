cfgprof_layer(graph USES model)
