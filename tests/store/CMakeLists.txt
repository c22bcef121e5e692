cfgprof_test(store USES store)
