cfgprof_test(views USES output)
