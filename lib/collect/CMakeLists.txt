cfgprof_layer(collect USES perf LIBRARIES spdlog::spdlog)
