add_subdirectory(isa)

pkg_check_modules(LIBELF REQUIRED IMPORTED_TARGET GLOBAL libelf libdw zlib)
find_library(IBERTY iberty REQUIRED)
find_path(IBERTY_HEADERS demangle.h PATH_SUFFIXES libiberty REQUIRED)

pkg_check_modules(LZMA IMPORTED_TARGET GLOBAL liblzma)
if(NOT LZMA_FOUND)
  message(FATAL_ERROR "liblzma was not found. It unpacks the symbols that Fedora and RHEL keep in .gnu_debugdata. "
                      "Install liblzma-dev (Debian, Ubuntu) or xz-devel (Fedora, RHEL).")
endif()

# Only LLVM's demangler is linked, statically. Its headers and its library must be of one release.
set(CFGPROF_LLVM "" CACHE PATH "The folder that holds LLVM's include/ and lib/; by default, the newest one installed")
set(llvm_folders ${CFGPROF_LLVM})
if(NOT CFGPROF_LLVM)
  file(GLOB llvm_folders /usr/lib/llvm-* /usr/lib64/llvm[0-9]*)
  list(SORT llvm_folders COMPARE NATURAL ORDER DESCENDING)
  list(APPEND llvm_folders ${CMAKE_PREFIX_PATH} /usr/local /usr)
endif()
foreach(folder IN LISTS llvm_folders)
  file(GLOB archive ${folder}/lib/libLLVMDemangle.a ${folder}/lib64/libLLVMDemangle.a)
  set(nodes ${folder}/include/llvm/Demangle/ItaniumNodes.def)
  if(archive AND EXISTS ${nodes})
    file(STRINGS ${nodes} reads_concepts REGEX "RequiresExpr")
  endif()
  if(reads_concepts)
    list(GET archive 0 llvm_demangle)
    set(llvm_headers ${folder}/include)
    break()
  endif()
endforeach()
if(NOT llvm_demangle)
  message(FATAL_ERROR "The demangler of LLVM 18 or later (libLLVMDemangle.a, with its headers) was not found. It reads "
                      "the C++ names that current compilers write. Install llvm-19-dev (Debian, Ubuntu) or llvm-devel "
                      "and llvm-static (Fedora, RHEL), or name LLVM's folder with -DCFGPROF_LLVM=FOLDER.")
endif()

cfgprof_layer(binary USES isa EXCLUDE "^isa/"
              LIBRARIES PkgConfig::LIBELF PkgConfig::LZMA PkgConfig::NETTLE ${IBERTY} ${llvm_demangle} tsl::robin_map)
target_include_directories(cfgprof_binary SYSTEM PRIVATE ${llvm_headers} ${IBERTY_HEADERS})
set_source_files_properties(elf/demangle.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)  # libiberty clashes with glibc
# LLVM's parser asserts some things that a malformed symbol need not obey.
set_source_files_properties(elf/llvm_demangle.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_DEFINITIONS NDEBUG)
