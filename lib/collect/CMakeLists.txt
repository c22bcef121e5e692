cfgprof_layer(collect USES perf lookahead LIBRARIES spdlog::spdlog)
