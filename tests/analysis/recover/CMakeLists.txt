# Also covers lib/binary, which is best judged by what comes out of real files.
cfgprof_test(recover USES analysis)
add_dependencies(test_recover cfgprof)
