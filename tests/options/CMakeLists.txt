cfgprof_test(options USES options)
add_dependencies(test_options cfgprof)
