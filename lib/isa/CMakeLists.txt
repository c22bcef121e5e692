find_library(ZYDIS Zydis REQUIRED)
cfgprof_layer(isa USES model LIBRARIES ${ZYDIS})
