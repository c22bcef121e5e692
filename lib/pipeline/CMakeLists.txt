cfgprof_layer(pipeline USES collect store clickhouse recover estimate infer LIBRARIES spdlog::spdlog PkgConfig::RapidJSON)
