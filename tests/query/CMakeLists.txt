cfgprof_test(query USES query)
