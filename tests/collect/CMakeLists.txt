cfgprof_test(collect USES fakes)
