#pragma once

#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "support/test_cfg.h"

namespace cfgprof::test {

/// A chain of blocks with up to three more edges from each, to anywhere. The entry reaches every block, and every block
/// reaches the last, which returns. Blocks are named by their numbers.
inline TestCfg random_cfg(std::uint32_t seed, unsigned blocks) {
  std::mt19937 random(seed);
  const auto weight = [&] { return static_cast<double>(1 + (random() % 9)); };
  std::vector<TestEdge> edges;
  for (unsigned from = 0; from + 1 < blocks; ++from) {
    edges.push_back({std::to_string(from), std::to_string(from + 1), weight()});
  }
  for (unsigned from = 0; from + 1 < blocks; ++from) {
    for (auto more = random() % 4; more > 0; --more) {
      edges.push_back({std::to_string(from), std::to_string(random() % blocks), weight()});
    }
  }
  return TestCfg(edges);
}

}  // namespace cfgprof::test
