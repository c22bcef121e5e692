find_package(Eigen3 3.4 REQUIRED NO_MODULE)
cfgprof_layer(analysis USES binary graph)
target_link_libraries(cfgprof_analysis PRIVATE Eigen3::Eigen tsl::robin_map)
target_compile_definitions(cfgprof_analysis PRIVATE EIGEN_NO_DEBUG)
