#pragma once

#include <cstdint>
#include <vector>

namespace cfgprof {

struct WeightedCall {
  std::uint32_t caller = 0;
  std::uint32_t callee = 0;
  double weight = 0;
};

/// A level for each function, above those of its callees. Where calls form a cycle, the lightest is the exception.
std::vector<std::uint32_t> call_levels(std::uint32_t functions, std::vector<WeightedCall> calls);

}  // namespace cfgprof
