cfgprof_test(pgo USES query output)
