#pragma once

namespace cfgprof {

/// The cost of some code on both sides of a diff: CPU seconds, or occurrences of the diff's event. If the user gave the
/// number of requests on each side, it is the cost per request.
struct TimeChange {
  double before = 0;
  double after = 0;
  double baseline = 1;           // the ratio of after to before that counts as no change
  double baseline_variance = 0;  // the variance of the baseline's logarithm
  double noise = 0;              // how far sampling alone may move `excess`
  bool significant = false;

  [[nodiscard]] double excess() const { return after - (baseline * before); }
};

}  // namespace cfgprof
