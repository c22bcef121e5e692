#pragma once

#include <vector>

#include "model/code/probe_table.h"
#include "model/profile/profile.h"

namespace cfgprof {

struct LostProbe {
  std::uint32_t scope = 0;
  std::uint32_t number = 0;
  double count = 0;
};

/// Clang moves a loop's test to its end, and leaves a copy before it. Where that first test always passes, the copy's
/// probe can be lost. The test then seems to run no more often than the body, from which Clang concludes that the loop
/// is never entered or left, and that what follows it is cold. These are such copies, with the times that they ran.
std::vector<LostProbe> lost_first_tests(const FunctionProfile& function, const ProbeTable& table);

}  // namespace cfgprof
