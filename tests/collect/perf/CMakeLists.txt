cfgprof_test(perf USES fakes)
