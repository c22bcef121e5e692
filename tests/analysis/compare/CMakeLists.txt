cfgprof_test(compare USES analysis)
