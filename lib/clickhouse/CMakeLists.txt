pkg_check_modules(CURL REQUIRED libcurl)
pkg_check_modules(NETTLE REQUIRED IMPORTED_TARGET GLOBAL nettle)
cfgprof_layer(clickhouse USES model LIBRARIES spdlog::spdlog PkgConfig::NETTLE ${CMAKE_DL_LIBS})
target_include_directories(cfgprof_clickhouse SYSTEM PRIVATE ${CURL_INCLUDE_DIRS})  # it is loaded on demand
foreach(script 001_initial 002_kernel_time distributed views)
  cfgprof_embed(cfgprof_clickhouse clickhouse_${script} ${PROJECT_SOURCE_DIR}/schema/clickhouse/${script}.sql)
endforeach()
