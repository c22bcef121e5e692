cfgprof_test(ingest USES ingest query)
add_dependencies(test_ingest cfgprof)  # which is also the sandboxed analyser
