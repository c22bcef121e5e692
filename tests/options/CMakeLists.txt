cfgprof_test(options USES options)
