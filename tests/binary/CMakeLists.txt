cfgprof_test(binary USES binary LIBRARIES PkgConfig::UNICORN)

find_program(Python3_EXECUTABLE python3 HINTS /usr/bin)
find_package(Python3 REQUIRED COMPONENTS Interpreter)
add_test(NAME isa_seam COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/isa_seam_test.py)
