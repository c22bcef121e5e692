cfgprof_test(names USES query)
