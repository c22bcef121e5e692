cfgprof_layer(recover USES elf isa)
