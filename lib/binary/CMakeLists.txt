add_subdirectory(isa)

pkg_check_modules(LIBELF REQUIRED IMPORTED_TARGET GLOBAL libelf libdw zlib)
find_library(IBERTY iberty REQUIRED)
find_path(IBERTY_HEADERS demangle.h PATH_SUFFIXES libiberty REQUIRED)

pkg_check_modules(LZMA IMPORTED_TARGET GLOBAL liblzma)
if(NOT LZMA_FOUND)
  message(FATAL_ERROR "liblzma was not found. It unpacks the symbols that Fedora and RHEL keep in .gnu_debugdata. "
                      "Install liblzma-dev (Debian, Ubuntu) or xz-devel (Fedora, RHEL).")
endif()

cfgprof_layer(binary USES isa EXCLUDE "^isa/"
              LIBRARIES PkgConfig::LIBELF PkgConfig::LZMA PkgConfig::NETTLE ${IBERTY} cfgprof_llvm tsl::robin_map)
target_include_directories(cfgprof_binary SYSTEM PRIVATE ${IBERTY_HEADERS})
set_source_files_properties(elf/demangle.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)  # libiberty clashes with glibc
# LLVM's parser asserts some things that a malformed symbol need not obey.
set_source_files_properties(elf/llvm_demangle.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_DEFINITIONS NDEBUG)
