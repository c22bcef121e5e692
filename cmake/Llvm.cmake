# cfgprof_llvm: LLVM's demangler and its AArch64 disassembler, linked statically. The headers and the libraries must be
# of one release.
set(CFGPROF_LLVM "" CACHE PATH "The folder that holds LLVM's include/ and lib/; by default, the newest one installed")
set(llvm_folders ${CFGPROF_LLVM})
if(NOT CFGPROF_LLVM)
  file(GLOB llvm_folders /usr/lib/llvm-* /usr/lib64/llvm[0-9]*)
  list(SORT llvm_folders COMPARE NATURAL ORDER DESCENDING)
  list(APPEND llvm_folders ${CMAKE_PREFIX_PATH} /usr/local /usr)
endif()
foreach(folder IN LISTS llvm_folders)
  file(GLOB archive ${folder}/lib/libLLVMAArch64Disassembler.a ${folder}/lib64/libLLVMAArch64Disassembler.a)
  set(nodes ${folder}/include/llvm/Demangle/ItaniumNodes.def)
  if(archive AND EXISTS ${nodes})
    file(STRINGS ${nodes} reads_concepts REGEX "RequiresExpr")
  endif()
  if(reads_concepts)
    list(GET archive 0 archive)
    cmake_path(GET archive PARENT_PATH llvm_libraries)
    set(llvm_headers ${folder}/include)
    break()
  endif()
endforeach()
if(NOT llvm_libraries)
  message(FATAL_ERROR "The static libraries of LLVM 18 or later, with their headers, were not found. They read C++ "
                      "names and Arm's instructions. Install llvm-19-dev (Debian, Ubuntu) or llvm-devel and "
                      "llvm-static (Fedora, RHEL), or name LLVM's folder with -DCFGPROF_LLVM=FOLDER.")
endif()

pkg_check_modules(COMPRESSION REQUIRED IMPORTED_TARGET GLOBAL zlib libzstd)
add_library(cfgprof_llvm INTERFACE)
target_include_directories(cfgprof_llvm SYSTEM INTERFACE ${llvm_headers})
foreach(name AArch64Disassembler MCDisassembler AArch64Desc CodeGenTypes AArch64Utils AArch64Info MC DebugInfoCodeView
        BinaryFormat TargetParser Support Demangle)
  target_link_libraries(cfgprof_llvm INTERFACE ${llvm_libraries}/libLLVM${name}.a)
endforeach()
# Most of what those hold is for assembling and for writing object files.
target_link_libraries(cfgprof_llvm INTERFACE PkgConfig::COMPRESSION ${CMAKE_DL_LIBS} -Wl,--gc-sections)
