add_library(cfgprof_options INTERFACE)
target_compile_options(cfgprof_options INTERFACE
  -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers
  -fstack-protector-strong $<$<BOOL:${CFGPROF_WERROR}>:-Werror>)
if(CMAKE_UNITY_BUILD)
  # GCC takes the files of a batch for headers, in which a member of a private type would be a mistake.
  target_compile_options(cfgprof_options INTERFACE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
endif()
if(CFGPROF_SANITIZE)
  target_compile_options(cfgprof_options INTERFACE
    -fsanitize=${CFGPROF_SANITIZE} -fno-sanitize-recover=all -g1 -D_GLIBCXX_ASSERTIONS)
  target_link_options(cfgprof_options INTERFACE -fsanitize=${CFGPROF_SANITIZE})
  target_compile_definitions(cfgprof_options INTERFACE CFGPROF_SANITIZED)
endif()

# Makes `#include "NAME/file.h"` resolve to this folder, but only for those who link TARGET.
function(cfgprof_publish_headers target name)
  set(root ${PROJECT_BINARY_DIR}/layers/${name})
  file(MAKE_DIRECTORY ${root})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${root}/${name} SYMBOLIC)
  target_include_directories(${target} PUBLIC ${root})
endfunction()

# cfgprof_layer(NAME [USES layer...] [LIBRARIES target...]): the current folder as the library cfgprof_NAME.
function(cfgprof_layer name)
  cmake_parse_arguments(ARG "" "" "USES;LIBRARIES" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_library(cfgprof_${name} STATIC ${sources})
  set_target_properties(cfgprof_${name} PROPERTIES LINKER_LANGUAGE CXX)
  cfgprof_publish_headers(cfgprof_${name} ${name})
  list(TRANSFORM ARG_USES PREPEND cfgprof_)
  target_link_libraries(cfgprof_${name} PUBLIC cfgprof_options ${ARG_USES} ${ARG_LIBRARIES})
endfunction()
