# Also covers lib/elf and lib/isa, which are best judged by what comes out of real files.
cfgprof_test(recover USES recover elf isa)
add_dependencies(test_recover cfgprof)
