#pragma once

#include <cstddef>

namespace cfgprof {

// Tests of independent counts, which need not be whole or large. Each gives the signed root of a likelihood ratio, in
// standard deviations. With half a count's allowance, that keeps close to the exact test far out in its tails.

/// The standard deviations that any of so many comparisons exceeds by chance in one diff of a hundred.
double noise_threshold(std::size_t comparisons);

/// How things fell into two kinds.
struct Split {
  double own = 0;
  double others = 0;

  [[nodiscard]] double total() const { return own + others; }
};

/// How far the own share is above `share`, which lies between 0 and 1. Stands in for the binomial test.
double distance_from_share(Split seen, double share);

/// How far the own share rose. Stands in for Fisher's test.
double distance_between(Split before, Split after);

}  // namespace cfgprof
