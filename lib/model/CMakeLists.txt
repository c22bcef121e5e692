cfgprof_layer(model USES base)
target_compile_definitions(cfgprof_model PRIVATE ${XXHASH_DEFINITIONS})
