pkg_check_modules(GMPXX REQUIRED IMPORTED_TARGET gmpxx)
cfgprof_test(model LIBRARIES PkgConfig::GMPXX)
