pkg_check_modules(BASE REQUIRED IMPORTED_TARGET libzstd zlib libcap libseccomp libutf8proc)
cfgprof_layer(base LIBRARIES fmt::fmt tl::expected Threads::Threads ${CMAKE_DL_LIBS} PkgConfig::BASE)
target_compile_definitions(cfgprof_base PRIVATE ZLIB_CONST)
