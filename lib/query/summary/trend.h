#pragma once

#include "query/catalogue/catalogue.h"

namespace cfgprof {

/// CPU seconds, or occurrences of the chosen event, in each step of time. A stored window that spans several steps is
/// spread evenly over its time.
struct Trend {
  std::vector<Timestamp> bounds;  // one more than there are steps
  std::vector<double> total;      // in all binaries
  /// For each function that was asked for; empty for code that cannot be split into functions.
  std::vector<std::vector<double>> functions;
};

/// Of the first `count` functions, in about 60 steps over the ranking's window.
Result<Trend> trend_of(const Catalogue& catalogue, const Ranking& ranking, std::size_t count);

}  // namespace cfgprof
