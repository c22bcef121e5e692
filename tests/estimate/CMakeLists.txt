cfgprof_test(estimate USES estimate)
