find_library(PFM pfm REQUIRED)
cfgprof_layer(perf USES model LIBRARIES ${PFM})
