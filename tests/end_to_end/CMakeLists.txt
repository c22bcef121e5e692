# The system's own, since another in PATH would not see Debian's python3-selenium.
find_program(Python3_EXECUTABLE python3 HINTS /usr/bin)
find_package(Python3 REQUIRED COMPONENTS Interpreter)

# No two suites that sample run at once. These start no collector, and run beside any other.
set(without_sampling
  importing.amended_graph importing.arm importing.branch_evidence importing.cut_recordings importing.import
  importing.public_recordings manual.links pages.dashboard_use pages.explorer pages.explorer_use pages.flame
  pages.serve reading.calls reading.confinement reading.diff
  reading.dwarf reading.flame reading.go_lines reading.names reading.odd_code reading.other_names
  reading.output reading.source reading.symbols reading.timeline reading.views storing.clickhouse)

file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.py)
list(FILTER modules EXCLUDE REGEX "^installing/")  # `scripts/test release source` runs these
foreach(module IN LISTS modules)
  string(REGEX REPLACE "(.*)/(.*)_test.py" "\\1.\\2" suite ${module})
  set(name end_to_end.${suite})
  add_test(NAME ${name} COMMAND Python3::Interpreter -B -m unittest --verbose ${suite}_test
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES TIMEOUT ${suite_seconds}
                       ENVIRONMENT "CFGPROF_BUILD=${PROJECT_BINARY_DIR};CFGPROF_SLOWNESS=${slowness}")
  if(suite IN_LIST without_sampling)
    set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT CFGPROF_NO_SAMPLING=1)
  else()
    cfgprof_test_samples(${name})
  endif()
endforeach()

add_test(NAME bench.accuracy COMMAND Python3::Interpreter -B -m unittest --verbose shared.accuracy_test
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/bench)
