# These tests are scripts, which `scripts/test guest` runs.
add_executable(stress programs/stress.c)
target_link_libraries(stress PRIVATE Threads::Threads)
add_executable(ask_for_build_ids programs/ask_for_build_ids.c)
add_custom_target(guest_programs DEPENDS ask_for_build_ids device_bait plugin_a stress target_a target_b)
