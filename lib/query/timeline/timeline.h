#pragma once

#include <optional>
#include <string>

#include "base/cpu_model.h"
#include "base/result.h"
#include "model/profile/profile.h"
#include "model/profile/timeline.h"

namespace cfgprof {

/// The CPU that the user chose, or else LLVM's closest model of the one that was sampled. A generic CPU has no name
/// until `simulate_timeline` takes one from the function's instruction set.
SimulatedCpu cpu_to_simulate(const std::optional<std::string>& chosen, const CpuModel& recorded);

/// Simulates the likeliest path around the innermost loop that holds `block`, or the block alone if there is no loop or
/// the path is too long. Without a block, it takes the hottest loop. `function` must have its disassembly.
/// Runs llvm-mca, for about 0.1 s; if that is missing, the error says what to install and its `system_code` is ENOENT.
Result<Timeline> simulate_timeline(const FunctionProfile& function, std::optional<BlockId> block,
                                   const SimulatedCpu& cpu);

}  // namespace cfgprof
