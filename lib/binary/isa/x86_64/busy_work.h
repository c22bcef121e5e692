#pragma once

#include <cstdint>

namespace cfgprof {

/// Runs about so many instructions that keep a core's integer units full, the same in every kind of build.
void run_simple_instructions(std::uint64_t count);

}  // namespace cfgprof
