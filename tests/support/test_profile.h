#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/profile/profile.h"
#include "support/test_cfg.h"

namespace cfgprof::test {

/// A profile with these block counts, in layout order. Edges share out their block's count, and are measured.
FunctionProfile test_profile(const TestCfg& graph, const std::vector<std::uint64_t>& counts);

/// A timer profile of /usr/bin/demo.
ProfileContext test_context();

/// Names that some format would take for its own syntax.
std::vector<std::string> hostile_names();

}  // namespace cfgprof::test
