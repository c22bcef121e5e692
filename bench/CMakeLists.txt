# The two halves of bench/lookahead.
add_executable(trace_cost trace_cost.cpp)
target_link_libraries(trace_cost PRIVATE cfgprof_collect)

add_library(native_cost MODULE native_cost.c)
target_link_libraries(native_cost PRIVATE cfgprof_interpreter)

# The two halves of bench/fit-weights.
add_executable(trace_dump weights/trace_dump.cpp)
target_link_libraries(trace_dump PRIVATE cfgprof_collect)

set(weights ${PROJECT_SOURCE_DIR}/lib/collect/lookahead/weights)
add_library(weigh_traces MODULE weights/weigh_traces.cpp ${weights}/return_windows.cpp ${weights}/trace_weigher.cpp)
target_include_directories(weigh_traces PRIVATE ${PROJECT_SOURCE_DIR}/lib)
target_link_libraries(weigh_traces PRIVATE cfgprof_flags)

add_executable(busy_month busy_month.cpp)
target_link_libraries(busy_month PRIVATE cfgprof_ingest)

add_executable(fleet_hosts fleet_hosts.cpp)
target_link_libraries(fleet_hosts PRIVATE cfgprof_ingest)

add_executable(predictor_check predictor_check.cpp)
target_link_libraries(predictor_check PRIVATE cfgprof_collect)
