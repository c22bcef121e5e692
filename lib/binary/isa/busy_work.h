#pragma once

#include <cstdint>

namespace cfgprof {

/// Executes about `count` independent integer instructions, the same ones at every optimisation level. Timing it
/// measures the speed of a core. It is defined in the folder of the architecture that the program is compiled for.
void run_simple_instructions(std::uint64_t count);

}  // namespace cfgprof
