cfgprof_test(lookahead_arm USES isa interpreter LIBRARIES PkgConfig::UNICORN)
set_tests_properties(lookahead_arm PROPERTIES TIMEOUT 3600)  # for scripts/test --full
target_sources(test_lookahead_arm PRIVATE native_interpreter.c)
target_compile_definitions(test_lookahead_arm PRIVATE INTERPRETS_AARCH64)
target_compile_options(test_lookahead_arm PRIVATE -O1)  # they run for each of millions of instructions
