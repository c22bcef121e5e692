cfgprof_layer(collect USES perf isa lookahead LIBRARIES spdlog::spdlog)
