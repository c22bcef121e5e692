# A layer of its own, since it is all of lib/binary that the privileged collector may use.
find_library(ZYDIS Zydis REQUIRED)
cfgprof_layer(isa USES model LIBRARIES ${ZYDIS} cfgprof_llvm)
