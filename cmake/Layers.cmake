add_library(cfgprof_flags INTERFACE)
target_compile_options(cfgprof_flags INTERFACE
  -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers
  -fstack-protector-strong $<$<BOOL:${CFGPROF_WERROR}>:-Werror>)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
  # It takes the move of a std::variant for a read of the alternatives that are not there.
  target_compile_options(cfgprof_flags INTERFACE -Wno-maybe-uninitialized)
endif()
if(CMAKE_UNITY_BUILD)
  # GCC takes the files of a batch for headers, in which a member of a private type would be a mistake.
  target_compile_options(cfgprof_flags INTERFACE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
endif()
if(CFGPROF_SANITIZE)
  target_compile_options(cfgprof_flags INTERFACE
    -fsanitize=${CFGPROF_SANITIZE} -fno-sanitize-recover=all -g1 -D_GLIBCXX_ASSERTIONS)
  target_link_options(cfgprof_flags INTERFACE -fsanitize=${CFGPROF_SANITIZE})
  target_compile_definitions(cfgprof_flags INTERFACE CFGPROF_SANITIZED)
endif()

# cfgprof_sources(TARGET [EXCLUDE regex]): gives TARGET the C++ files in and below the current folder.
#
# Most of what a small file costs to compile goes into its headers. With CMAKE_UNITY_BUILD, the files of a target are
# therefore compiled as one, and their private names must differ.
function(cfgprof_sources target)
  cmake_parse_arguments(ARG "" "EXCLUDE" "" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
  if(ARG_EXCLUDE)
    list(FILTER sources EXCLUDE REGEX ${ARG_EXCLUDE})
  endif()
  target_sources(${target} PRIVATE ${sources})
  set_target_properties(${target} PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
endfunction()

# For a target that only wires others together. No time is spent in it, and -Os compiles a quarter faster than -O2.
function(cfgprof_optimise_for_size target)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-Os>)
endfunction()

# Makes `#include "PATH/file.h"` resolve to the current folder, but only for TARGET and those who link it.
function(cfgprof_publish_headers target path)
  set(root ${PROJECT_BINARY_DIR}/layers/${target})
  cmake_path(GET path PARENT_PATH parent)
  file(MAKE_DIRECTORY ${root}/${parent})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${root}/${path} SYMBOLIC)
  target_include_directories(${target} PUBLIC ${root})
endfunction()

# cfgprof_layer(NAME [USES layer...] [LIBRARIES target...] [EXCLUDE regex]): the current folder of lib/ as the library
# cfgprof_NAME. It sees the headers of the layers that it uses, and of those that they use, and no others.
function(cfgprof_layer name)
  cmake_parse_arguments(ARG "" "EXCLUDE" "USES;LIBRARIES" ${ARGN})
  add_library(cfgprof_${name} STATIC)
  cfgprof_sources(cfgprof_${name} EXCLUDE ${ARG_EXCLUDE})
  file(RELATIVE_PATH path ${PROJECT_SOURCE_DIR}/lib ${CMAKE_CURRENT_SOURCE_DIR})
  cfgprof_publish_headers(cfgprof_${name} ${path})
  list(TRANSFORM ARG_USES PREPEND cfgprof_)
  target_link_libraries(cfgprof_${name} PUBLIC cfgprof_flags ${ARG_USES} ${ARG_LIBRARIES})
endfunction()
