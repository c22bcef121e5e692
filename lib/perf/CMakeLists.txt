cfgprof_layer(perf USES model)
