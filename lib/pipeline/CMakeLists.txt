cfgprof_layer(pipeline USES collect store recover estimate infer LIBRARIES spdlog::spdlog PkgConfig::RapidJSON)
