pkg_check_modules(MICROHTTPD REQUIRED libmicrohttpd)
cfgprof_layer(serve USES query web)
cfgprof_optimise_for_size(cfgprof_serve)
target_include_directories(cfgprof_serve SYSTEM PRIVATE ${MICROHTTPD_INCLUDE_DIRS})  # it is loaded on demand
