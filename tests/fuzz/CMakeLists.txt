# Only the fuzz preset has libFuzzer to link. The others compile the targets, so that they stay in step with the code.
function(cfgprof_fuzzer name)
  if(CFGPROF_SANITIZE MATCHES fuzzer)
    add_executable(fuzz_${name} ${name}.cpp)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(fuzz_${name} OBJECT ${name}.cpp)
  endif()
  target_link_libraries(fuzz_${name} PRIVATE ${ARGN})
endfunction()

cfgprof_fuzzer(recording cfgprof_collect)
cfgprof_fuzzer(binary cfgprof_analysis)
cfgprof_fuzzer(jit cfgprof_binary)
