#pragma once

#include "query/catalogue/catalogue.h"

namespace cfgprof {

/// CPU seconds, or occurrences of the chosen event, over time. Samples that are stored as one sum over several steps
/// are spread evenly over them.
struct Trend {
  std::vector<Timestamp> bounds;  // one more than there are steps
  std::vector<double> total;      // in all binaries
  std::vector<double> chosen;     // in those that `--binary` chooses, or else the same
  /// For each function that was asked for; empty for code that cannot be split into functions.
  std::vector<std::vector<double>> functions;
};

/// The trend of the ranking's first `count` functions, in about 60 steps over the ranking's time range.
Result<Trend> trend_of(const Catalogue& catalogue, const Ranking& ranking, std::size_t count);

}  // namespace cfgprof
