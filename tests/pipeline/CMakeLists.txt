cfgprof_test(pipeline USES common)
