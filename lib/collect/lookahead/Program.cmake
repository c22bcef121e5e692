# Compiles the BPF program to ${object}, and for kernels with older helpers to ${older_object}.
set(architecture ${CMAKE_SYSTEM_PROCESSOR})  # architecture.h picks the headers by the macro of this name
if(NOT IS_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/lookahead/${architecture})
  message(FATAL_ERROR "cfgprof runs on x86_64 and aarch64, and this build is for ${architecture}.")
endif()
find_program(BPF_COMPILER NAMES clang-19 clang REQUIRED)
find_path(LINUX_HEADERS asm/types.h REQUIRED)  # Clang does not look for them when its target is BPF

# For C files that compile an interpreter natively.
add_library(cfgprof_interpreter INTERFACE)
target_include_directories(cfgprof_interpreter INTERFACE ${PROJECT_BINARY_DIR}/layers/cfgprof_collect ${CMAKE_CURRENT_BINARY_DIR})

file(GLOB translator_sources CONFIGURE_DEPENDS lookahead/${architecture}/translator/*.cpp)
if(translator_sources)
  add_executable(translator ${translator_sources})
  target_link_libraries(translator PRIVATE cfgprof_flags ${ZYDIS})
  target_include_directories(translator PRIVATE ${PROJECT_SOURCE_DIR}/lib)
  set(form_table ${CMAKE_CURRENT_BINARY_DIR}/form_table.inc)
  add_custom_command(OUTPUT ${form_table} COMMAND translator ${form_table} DEPENDS translator VERBATIM)
  add_custom_target(form_table DEPENDS ${form_table})
  add_dependencies(cfgprof_interpreter form_table)
  set(generated form_table ${form_table})
endif()

set(source ${CMAKE_CURRENT_SOURCE_DIR}/lookahead/bpf/lookahead.bpf.c)
set(object ${CMAKE_CURRENT_BINARY_DIR}/lookahead.bpf.o)
set(older_object ${CMAKE_CURRENT_BINARY_DIR}/lookahead_older.bpf.o)
file(GLOB_RECURSE interpreter CONFIGURE_DEPENDS lookahead/*.h)
# Debug information is what BTF is made from. The verifier loses track of bounds in the 32-bit registers of -mcpu=v3.
set(command ${BPF_COMPILER} --target=bpf -mcpu=v2 -O2 -g -ffile-prefix-map=${PROJECT_SOURCE_DIR}=.
  -ffile-prefix-map=${LINUX_HEADERS}=include -Wall -Wextra -Wshadow $<$<BOOL:${CFGPROF_WERROR}>:-Werror>
  -D__${architecture}__ -isystem ${LINUX_HEADERS}
  -I ${PROJECT_SOURCE_DIR}/lib -I ${CMAKE_CURRENT_BINARY_DIR})
set(inputs ${source} ${interpreter} ${generated})
add_custom_command(OUTPUT ${object} COMMAND ${command} -o ${object} -c ${source}
  DEPENDS ${inputs} COMMAND_EXPAND_LISTS VERBATIM)
add_custom_command(OUTPUT ${older_object} COMMAND ${command} -DOLDER_HELPERS -o ${older_object} -c ${source}
  DEPENDS ${inputs} COMMAND_EXPAND_LISTS VERBATIM)
# CMake lists no custom command in its own database, and scripts/lint needs this one.
list(JOIN command "' '" words)
file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/bpf_commands.json
  CONTENT "[{\"file\": \"${source}\", \"command\": \"'${words}' -o '${object}' -c '${source}'\"}]\n")
