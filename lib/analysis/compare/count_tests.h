#pragma once

#include <cstddef>

namespace cfgprof {

// Likelihood-ratio tests (G-tests) of independent counts, which may be small or fractional. Each returns a z-score: the
// signed square root of the deviance. A continuity correction keeps it close to the exact test far into the tails.

/// The two-sided critical z-score for this many comparisons, with Bonferroni's correction, at a family-wise error rate
/// of 1%.
double noise_threshold(std::size_t comparisons);

/// The counts of one category, and of all the others.
struct Split {
  double own = 0;
  double others = 0;

  [[nodiscard]] double total() const { return own + others; }
};

/// The z-score of `seen`'s own proportion against `share`. It approximates the binomial test.
double distance_from_share(Split seen, double share);

/// The z-score of the rise in the own proportion. It approximates Fisher's exact test.
double distance_between(Split before, Split after);

}  // namespace cfgprof
