#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "analysis/infer/flow_network.h"

namespace cfgprof {

/// Corrects the exit probabilities of loops with many iterations. Such a loop's count depends on tiny probabilities,
/// which traces seldom observe and a linearised Newton step gets wrong, so they are derived from the counts instead.
class LongLoops {
 public:
  explicit LongLoops(const FlowNetwork& network);

  /// Scales the probabilities of each long loop's exits, to change its trip count from that in `counts` to that in
  /// `wanted`. Returns whether any changed.
  bool adjust_exits(std::span<const double> counts, std::span<const double> wanted,
                    std::vector<double>& probabilities) const;

 private:
  struct Crossing {
    std::uint32_t from;
    std::uint32_t arc;
  };
  struct Border {
    std::vector<Crossing> entries;
    std::vector<Crossing> exits;  // except those that leave an outer loop too
  };

  const LoopNest& nest_;
  std::vector<Border> borders_;  // for each loop
};

}  // namespace cfgprof
