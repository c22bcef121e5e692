cfgprof_test(session USES fakes)
