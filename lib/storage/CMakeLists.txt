find_package(SQLite3 REQUIRED)
pkg_check_modules(CURL REQUIRED libcurl)
cfgprof_layer(storage USES model LIBRARIES SQLite::SQLite3 PkgConfig::NETTLE)
target_include_directories(cfgprof_storage SYSTEM PRIVATE ${CURL_INCLUDE_DIRS})  # it is loaded on demand
foreach(script 001_initial 002_kernel_time_and_hardware distributed views)
  cfgprof_embed(cfgprof_storage clickhouse_${script} ${PROJECT_SOURCE_DIR}/schema/clickhouse/${script}.sql)
endforeach()
cfgprof_embed(cfgprof_storage schema_001 ${PROJECT_SOURCE_DIR}/schema/sqlite/001_initial.sql)
cfgprof_embed(cfgprof_storage schema_002 ${PROJECT_SOURCE_DIR}/schema/sqlite/002_shipping.sql)
cfgprof_embed(cfgprof_storage schema_003 ${PROJECT_SOURCE_DIR}/schema/sqlite/003_kernel_time_and_hardware.sql)
foreach(script infer_from_version_2 read_version_2)
  cfgprof_embed(cfgprof_storage ${script} ${PROJECT_SOURCE_DIR}/schema/sqlite/${script}.sql)
endforeach()
target_compile_definitions(cfgprof_storage PRIVATE "CFGPROF_VERSION=\"${PROJECT_VERSION}\"")
set_source_files_properties(rows/row_columns.cpp PROPERTIES COMPILE_OPTIONS -O3)  # for vector instructions
if(CFGPROF_SANITIZE)
  # With sanitizers, GCC 12 takes the move of an empty std::optional for a read of its value.
  set_source_files_properties(rows/row_columns.cpp PROPERTIES COMPILE_OPTIONS "-Wno-uninitialized;-Wno-maybe-uninitialized")
endif()
