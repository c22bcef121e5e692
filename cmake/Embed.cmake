# cfgprof_embed(TARGET FUNCTION FILE): defines `std::string_view cfgprof::embedded::FUNCTION()` with FILE's bytes,
# so that installed programs need nothing from the checkout. TARGET's own "embedded.h" declares it.
function(cfgprof_embed target function file)
  cmake_path(ABSOLUTE_PATH file)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/embedded_${function}.cpp)
  add_custom_command(OUTPUT ${source}
    COMMAND ${CMAKE_COMMAND} -DFUNCTION=${function} -DINPUT=${file} -DOUTPUT=${source}
            -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    DEPENDS ${file} ${CMAKE_CURRENT_FUNCTION_LIST_FILE} VERBATIM)
  target_sources(${target} PRIVATE ${source})

  set_property(TARGET ${target} APPEND_STRING PROPERTY EMBEDDED "std::string_view ${function}();\n")
  get_target_property(declarations ${target} EMBEDDED)
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/embedded)
  if(declarations MATCHES "^[^\n]*\n$")  # the first one; the content is evaluated after the last
    file(GENERATE OUTPUT ${folder}/embedded.h CONTENT
      "#pragma once\n#include <string_view>\nnamespace cfgprof::embedded {\n$<TARGET_PROPERTY:${target},EMBEDDED>}\n")
    target_include_directories(${target} SYSTEM PRIVATE ${folder})
  endif()
endfunction()

if(CMAKE_SCRIPT_MODE_FILE)
  file(READ ${INPUT} hex HEX)
  file(SIZE ${INPUT} size)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${hex}")
  file(WRITE ${OUTPUT} "#include <string_view>\nnamespace cfgprof::embedded {\n"
    "std::string_view ${FUNCTION}() {\n  alignas(8) static const char bytes[] = \"${bytes}\";\n"
    "  return {bytes, ${size}};\n}\n}\n")
endif()
