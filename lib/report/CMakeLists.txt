cfgprof_layer(report USES model)
