# One program for all the tests that run on the fake kernel. The folders left out have programs of their own.
cfgprof_test(collect USES fakes EXCLUDE "^(fakes|hardware|live|lookahead)/")

add_executable(print_attrs perf/programs/print_attrs.cpp)
target_link_libraries(print_attrs PRIVATE cfgprof_collect)
add_dependencies(test_collect print_attrs)
