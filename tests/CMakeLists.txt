find_package(Catch2 REQUIRED)
find_package(rapidcheck REQUIRED)
pkg_check_modules(UNICORN REQUIRED IMPORTED_TARGET unicorn)

# Tests compile several times faster without optimisation, and the code under test keeps its own.
add_compile_options(-O0)
add_subdirectory(support)

# How many times as long a test may take.
set(slowness 1)
if(CFGPROF_SANITIZE)
  set(slowness 3)
endif()
math(EXPR suite_seconds "900 * ${slowness}")

# Marks a suite that samples live processes. No two of those run at once, so they are the longest path, and start first.
function(cfgprof_test_samples name)
  set_tests_properties(${name} PROPERTIES RESOURCE_LOCK sampling COST 1000)
endfunction()

# cfgprof_test(NAME [USES layer...] [LIBRARIES target...] [EXCLUDE regex] [SAMPLES]): the current folder and those
# below it, other than `programs`, as the program test_NAME.
function(cfgprof_test name)
  cmake_parse_arguments(ARG "SAMPLES" "EXCLUDE" "USES;LIBRARIES" ${ARGN})
  add_executable(test_${name})
  list(APPEND ARG_EXCLUDE "programs/")
  list(JOIN ARG_EXCLUDE "|" excluded)
  cfgprof_sources(test_${name} EXCLUDE ${excluded})
  list(TRANSFORM ARG_USES PREPEND cfgprof_)
  target_link_libraries(test_${name} PRIVATE cfgprof_test_support ${ARG_USES} ${ARG_LIBRARIES})
  add_test(NAME ${name} COMMAND test_${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT ${suite_seconds})
  if(ARG_SAMPLES)
    cfgprof_test_samples(${name})
  endif()
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt */*/CMakeLists.txt)
list(FILTER suites EXCLUDE REGEX "/(support|programs)/CMakeLists.txt$")
foreach(suite IN LISTS suites)
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
