cmake_minimum_required(VERSION 3.25)
project(cfgprof VERSION 0.1.0 DESCRIPTION "A branch profiler that draws heat-coloured control-flow graphs"
        LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2")

option(CFGPROF_TESTS "Build the tests" OFF)
option(CFGPROF_WERROR "Treat compiler warnings as errors" OFF)
set(CFGPROF_SANITIZE "" CACHE STRING "Sanitizers to build with, as -fsanitize takes them")

set(CMAKE_INSTALL_SYSCONFDIR /etc)  # like the service's database, its configuration has one place under any prefix
include(GNUInstallDirs)
include(cmake/Dependencies.cmake)
include(cmake/Layers.cmake)
include(cmake/Embed.cmake)

add_subdirectory(lib)
add_subdirectory(cli)
add_subdirectory(daemon)
add_subdirectory(systemd)
add_subdirectory(monitoring)
add_subdirectory(packaging)
add_subdirectory(bench EXCLUDE_FROM_ALL)
if(CFGPROF_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
