cfgprof_test(rows USES storage)
