# Stand-ins for the kernel, /proc and the store, for tests of collection.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(cfgprof_fakes STATIC ${sources})
cfgprof_publish_headers(cfgprof_fakes fakes)
target_link_libraries(cfgprof_fakes PUBLIC cfgprof_collect cfgprof_test_support)
