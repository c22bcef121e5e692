# The programs that the guests' tests profile. It is a project of its own, which scripts/test builds for each
# architecture. They are static, since a guest's C library may be older than this machine's.
cmake_minimum_required(VERSION 3.25)
project(guest_programs LANGUAGES C)
find_package(Threads REQUIRED)

function(guest_program name source)
  add_executable(${name} ${source})
  target_compile_definitions(${name} PRIVATE BUILD="${name}")
  target_link_libraries(${name} PRIVATE -static Threads::Threads ${CMAKE_DL_LIBS})
endfunction()

guest_program(ask_for_build_ids ask_for_build_ids.c)
guest_program(stress stress.c)
guest_program(device_bait ../../collect/live/programs/device_bait.c)
guest_program(target_a ../../collect/live/programs/target.c)
guest_program(target_b ../../collect/live/programs/target.c)
guest_program(contained_jit ../../end_to_end/programs/named_jit.c)
guest_program(contained ../../end_to_end/programs/ratios.c)
target_compile_options(contained PRIVATE -O2 -g)
add_custom_command(TARGET contained POST_BUILD
                   COMMAND ${CMAKE_OBJCOPY} --only-keep-debug contained contained.debug
                   COMMAND ${CMAKE_OBJCOPY} --strip-all --add-gnu-debuglink=contained.debug contained)

guest_program(callers callers.c)
target_compile_options(callers PRIVATE -O2 -fno-optimize-sibling-calls)
if(CMAKE_C_COMPILER MATCHES aarch64)
  target_compile_options(callers PRIVATE -mbranch-protection=standard)
endif()

guest_program(stale_thread_pointer stale_thread_pointer.c)
target_compile_options(stale_thread_pointer PRIVATE -O2)

add_library(plugin MODULE plugin.c)
set_target_properties(plugin PROPERTIES PREFIX "" SUFFIX "")
target_link_options(plugin PRIVATE -nostdlib)
