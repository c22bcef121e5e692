#pragma once

#include <cstdint>
#include <vector>

namespace cfgprof {

/// The range of sample weights in a selection, whose sampling rate can differ between hosts and change during a run. A
/// stored row has only the sum of its samples' weights, so this range is needed to bound its variance.
class SampleSizes {
 public:
  SampleSizes() = default;
  /// Takes each row's mean weight. Most rows hold one or two samples, so their means show the weights that occurred.
  explicit SampleSizes(std::vector<double> means);

  [[nodiscard]] double heaviest() const { return heaviest_; }
  /// An upper bound on the variance of a sum of `count` samples, which for Poisson sampling is the sum of their
  /// squares.
  [[nodiscard]] double variance_of(double sum, std::uint64_t count) const;

 private:
  double lightest_ = 0;
  double heaviest_ = 0;
};

}  // namespace cfgprof
