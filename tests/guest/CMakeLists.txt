# These tests are scripts, which `scripts/test guest` runs. Their programs are static, since a guest's C library may be
# older than this machine's.
add_custom_target(guest_programs)
function(guest_program name source)
  add_executable(guest_${name} ${source})
  set_target_properties(guest_${name} PROPERTIES OUTPUT_NAME ${name})
  target_compile_definitions(guest_${name} PRIVATE BUILD="${name}")
  target_link_libraries(guest_${name} PRIVATE -static Threads::Threads ${CMAKE_DL_LIBS})
  add_dependencies(guest_programs guest_${name})
endfunction()

guest_program(ask_for_build_ids programs/ask_for_build_ids.c)
guest_program(stress programs/stress.c)
guest_program(device_bait ../collect/live/programs/device_bait.c)
guest_program(target_a ../collect/live/programs/target.c)
guest_program(target_b ../collect/live/programs/target.c)
guest_program(contained_jit ../end_to_end/programs/named_jit.c)
guest_program(contained ../end_to_end/programs/ratios.c)
target_compile_options(guest_contained PRIVATE -O2 -g)
add_custom_command(TARGET guest_contained POST_BUILD
                   COMMAND ${CMAKE_OBJCOPY} --only-keep-debug contained contained.debug
                   COMMAND ${CMAKE_OBJCOPY} --strip-all --add-gnu-debuglink=contained.debug contained)

add_library(guest_plugin MODULE programs/plugin.c)
set_target_properties(guest_plugin PROPERTIES OUTPUT_NAME plugin PREFIX "" SUFFIX "")
target_link_options(guest_plugin PRIVATE -nostdlib)
add_dependencies(guest_programs guest_plugin)

# Only the guest's tests need them, and a sanitizer cannot be linked statically.
set_directory_properties(PROPERTIES EXCLUDE_FROM_ALL ON)
