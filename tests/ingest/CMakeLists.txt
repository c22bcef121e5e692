cfgprof_test(ingest USES ingest)
add_dependencies(test_ingest cfgprof)  # which is also the sandboxed analyser
