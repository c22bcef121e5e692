add_subdirectory(aarch64)

if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  cfgprof_test(lookahead USES fakes EXCLUDE "aarch64/|x86_64/")  # that interpreter is checked against the CPU itself
  return()
endif()

cfgprof_test(lookahead USES fakes interpreter LIBRARIES ${ZYDIS} EXCLUDE aarch64/)
set_tests_properties(lookahead PROPERTIES TIMEOUT 3600)  # for scripts/test --full

target_sources(test_lookahead PRIVATE x86_64/native_interpreter.c)
# These are optimised, because they run for each of a million instructions.
set(hot native_interpreter.c form_trial.cpp random_instruction.cpp random_state.cpp real_cpu.cpp support.cpp xsave_area.cpp)
list(TRANSFORM hot PREPEND x86_64/)
set_source_files_properties(${hot} PROPERTIES COMPILE_OPTIONS -O2)

add_executable(library_calls programs/library_calls.c)
target_compile_options(library_calls PRIVATE -O2 -fno-builtin)
target_link_libraries(library_calls PRIVATE m)
add_dependencies(test_lookahead library_calls)
