# The system's own, since another in PATH would not see Debian's python3-selenium.
find_program(Python3_EXECUTABLE python3 HINTS /usr/bin)
find_package(Python3 REQUIRED COMPONENTS Interpreter)

file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.py)
foreach(module IN LISTS modules)
  string(REGEX REPLACE "(.*)/(.*)_test.py" "end_to_end.\\1.\\2" name ${module})
  add_test(NAME ${name} COMMAND Python3::Interpreter -B -m unittest --verbose ${module}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES TIMEOUT ${suite_seconds} RESOURCE_LOCK sampling
                       ENVIRONMENT "CFGPROF_BUILD=${PROJECT_BINARY_DIR};CFGPROF_SLOWNESS=${slowness}")
endforeach()
