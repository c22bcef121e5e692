pkg_check_modules(BASE REQUIRED IMPORTED_TARGET libzstd libcap libseccomp)
cfgprof_layer(base LIBRARIES fmt::fmt tl::expected Threads::Threads PkgConfig::BASE)
