cfgprof_test(sqlite USES storage)
