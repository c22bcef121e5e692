#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "model/evidence/evidence.h"

namespace cfgprof {

/// How often traces passed through a block or an edge. The figures are fractional if a trace held only part of a block.
struct Traversals {
  double count = 0;
  double traces = 0;
  double executions = 0;  // the sum of their weights
  double min_traces = 0;  // a lower bound, whereas `traces` is an estimate
};

/// A sum of rows. One trace can contribute to several rows, so the number of distinct traces lies between the largest
/// row's and the sum of all. The estimate is the geometric mean of those bounds.
class RowSum {
 public:
  void add(const Tally& tally) {
    total_ += tally;
    max_traces_ = std::max(max_traces_, tally.traces);
  }
  [[nodiscard]] Traversals traversals() const {
    return {.count = static_cast<double>(total_.count),
            .traces = std::sqrt(static_cast<double>(total_.traces) * static_cast<double>(max_traces_)),
            .executions = total_.weight,
            .min_traces = static_cast<double>(max_traces_)};
  }

 private:
  Tally total_;
  std::uint64_t max_traces_ = 0;
};

}  // namespace cfgprof
