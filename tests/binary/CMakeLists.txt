cfgprof_test(binary USES binary)
