cfgprof_test(infer USES analysis)
