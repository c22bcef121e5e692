cfgprof_test(base EXCLUDE "^child/")

add_executable(sandboxed_child child/sandboxed_child.cpp)
target_link_libraries(sandboxed_child PRIVATE cfgprof_base)
add_dependencies(test_base sandboxed_child)
