find_package(Eigen3 3.4 REQUIRED NO_MODULE)
cfgprof_layer(infer USES graph isa)
target_link_libraries(cfgprof_infer PRIVATE Eigen3::Eigen)
target_compile_definitions(cfgprof_infer PRIVATE EIGEN_NO_DEBUG)
