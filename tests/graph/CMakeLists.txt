cfgprof_test(graph USES graph)
