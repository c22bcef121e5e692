#pragma once

#include <vector>

#include "model/code/probe_table.h"
#include "model/profile/profile.h"

namespace cfgprof {

/// A pseudo-probe that the optimiser removed, and how often it would have run.
struct LostProbe {
  std::uint32_t scope = 0;
  std::uint32_t number = 0;
  double count = 0;
};

/// Finds the probes that Clang lost in rotating loops. It moves a loop's test to the end, and leaves a copy before the
/// loop. Where that first test always passes, the copy's probe can be optimised away. The test then seems to run no
/// more often than the body, from which Clang concludes that the loop is never entered or left, and that the code after
/// it is cold.
std::vector<LostProbe> lost_first_tests(const FunctionProfile& function, const ProbeTable& table);

}  // namespace cfgprof
