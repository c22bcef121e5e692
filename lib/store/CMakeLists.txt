find_package(SQLite3 REQUIRED)
cfgprof_layer(store USES model LIBRARIES SQLite::SQLite3 spdlog::spdlog)
cfgprof_embed(cfgprof_store schema_001 ${PROJECT_SOURCE_DIR}/schema/sqlite/001_initial.sql)
cfgprof_embed(cfgprof_store schema_002 ${PROJECT_SOURCE_DIR}/schema/sqlite/002_shipping.sql)
cfgprof_embed(cfgprof_store schema_003 ${PROJECT_SOURCE_DIR}/schema/sqlite/003_kernel_time.sql)
cfgprof_embed(cfgprof_store read_version_2 ${PROJECT_SOURCE_DIR}/schema/sqlite/read_version_2.sql)
set_source_files_properties(sqlite_writer.cpp PROPERTIES COMPILE_DEFINITIONS "CFGPROF_VERSION=\"${PROJECT_VERSION}\"")
set_source_files_properties(row_columns.cpp PROPERTIES COMPILE_OPTIONS -O3)  # for vector instructions
if(CFGPROF_SANITIZE)
  # With sanitizers, GCC 12 takes the move of an empty std::optional for a read of its value.
  set_source_files_properties(row_columns.cpp PROPERTIES COMPILE_OPTIONS "-Wno-uninitialized;-Wno-maybe-uninitialized")
endif()
