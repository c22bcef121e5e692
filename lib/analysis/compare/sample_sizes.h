#pragma once

#include <cstdint>
#include <vector>

namespace cfgprof {

/// The range of what one sample stands for in a selection, whose rate can differ by host and change during a run.
/// A stored row has only the sum of its samples, and this says how uneven they can have been.
class SampleSizes {
 public:
  SampleSizes() = default;
  /// From the mean of each row. Most rows hold a sample or two, so their means show the sizes that occurred.
  explicit SampleSizes(std::vector<double> means);

  [[nodiscard]] double heaviest() const { return heaviest_; }
  /// The greatest sum of squares that so many samples with this sum can have, which is the variance of the sum.
  [[nodiscard]] double variance_of(double sum, std::uint64_t count) const;

 private:
  double lightest_ = 0;
  double heaviest_ = 0;
};

}  // namespace cfgprof
