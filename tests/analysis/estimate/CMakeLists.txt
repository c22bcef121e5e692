cfgprof_test(estimate USES analysis)
