cfgprof_layer(export USES model)
