cfgprof_test(report USES report)
