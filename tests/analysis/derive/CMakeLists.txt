cfgprof_test(derive USES analysis)
