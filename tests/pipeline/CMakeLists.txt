cfgprof_test(pipeline USES common)
add_dependencies(test_pipeline cfgprof)  # which is also the sandboxed analyser
