cfgprof_test(infer USES estimate infer)
