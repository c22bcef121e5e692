# These tests are scripts, which `scripts/test guest` runs.
add_executable(stress programs/stress.c)
target_link_libraries(stress PRIVATE Threads::Threads)
add_custom_target(guest_programs DEPENDS device_bait stress target_a target_b)
