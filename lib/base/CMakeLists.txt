pkg_check_modules(BASE REQUIRED IMPORTED_TARGET libzstd zlib libcap libseccomp libutf8proc)
cfgprof_layer(base LIBRARIES fmt::fmt tl::expected Threads::Threads PkgConfig::BASE)
set_source_files_properties(bytes/gzip.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)  # it configures zlib.h
