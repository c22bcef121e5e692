cfgprof_layer(model USES base LIBRARIES tsl::robin_map)
