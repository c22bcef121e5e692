#pragma once

#include <span>
#include <vector>

#include "analysis/infer/flow_network.h"

namespace cfgprof {

/// A long loop's count hangs on the small probabilities of its exits, which traces seldom see and a linear step gets
/// wrong. This sets them from the counts instead.
class LongLoops {
 public:
  explicit LongLoops(const FlowNetwork& network);

  /// Scales the weights of each long loop's exits so that it would go round as often as it does in `wanted`, where it
  /// now does as in `counts`. Returns whether any changed.
  bool adjust_exits(std::span<const double> counts, std::span<const double> wanted,
                    std::vector<double>& probabilities) const;

 private:
  struct Crossing {
    std::uint32_t from;
    std::uint32_t arc;
  };
  struct Border {
    std::vector<Crossing> entries;
    std::vector<Crossing> exits;  // but not those that leave an outer loop too
  };

  const LoopNest& nest_;
  std::vector<Border> borders_;  // for each loop
};

}  // namespace cfgprof
