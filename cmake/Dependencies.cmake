find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(tl-expected REQUIRED)
find_package(tsl-robin-map REQUIRED)
find_path(XXHASH xxhash.h REQUIRED)
# It is used as a header alone. By default 0.8.3 reads its input through a cast, and GCC then drops the stores to it.
set(XXHASH_DEFINITIONS XXH_INLINE_ALL XXH_FORCE_MEMORY_ACCESS=0)
pkg_check_modules(NETTLE REQUIRED IMPORTED_TARGET nettle)
pkg_check_modules(RapidJSON REQUIRED IMPORTED_TARGET RapidJSON)

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # Keeps the checkout's path out of the cache's keys, so that all checkouts share what is compiled.
  set(ccache_settings CCACHE_BASEDIR=${PROJECT_SOURCE_DIR})
  if(CFGPROF_SANITIZE)
    list(APPEND ccache_settings CCACHE_NOHASHDIR=1)  # debug information would bring it back
  endif()
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env ${ccache_settings} ${CCACHE})
endif()
