cfgprof_test(catalogue USES query output)
