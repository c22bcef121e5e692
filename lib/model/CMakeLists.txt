pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET GLOBAL libutf8proc)
cfgprof_layer(model USES base LIBRARIES tsl::robin_map PkgConfig::utf8proc)
