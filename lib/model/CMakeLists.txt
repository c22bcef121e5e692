cfgprof_layer(model USES base)
target_compile_definitions(cfgprof_model PRIVATE XXH_INLINE_ALL)
