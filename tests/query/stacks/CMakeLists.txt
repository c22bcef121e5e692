cfgprof_test(stacks USES query output)
