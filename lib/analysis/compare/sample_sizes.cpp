#include "analysis/compare/sample_sizes.h"

#include <algorithm>
#include <numeric>

namespace cfgprof {

SampleSizes::SampleSizes(std::vector<double> means) {
  // Trim outliers, such as perf's first samples while it adjusts its period: the lightest tenth of the rows, and the
  // heaviest rows up to 1% of the weight.
  constexpr std::size_t kRowsPerLightOutlier = 10;
  constexpr double kShareOfHeavyOutliers = 0.01;
  if (means.empty()) return;
  std::ranges::sort(means);
  lightest_ = means[means.size() / kRowsPerLightOutlier];
  double left_to_trim = kShareOfHeavyOutliers * std::reduce(means.begin(), means.end());
  while (means.size() > 1 && means.back() < left_to_trim) {
    left_to_trim -= means.back();
    means.pop_back();
  }
  heaviest_ = means.back();
}

double SampleSizes::variance_of(double sum, std::uint64_t count) const {
  if (count == 0) return 0;
  const auto samples = static_cast<double>(count);
  const double if_even = sum * sum / samples;
  // The Bhatia-Davis bound, which is reached when every sample is at one end of the range.
  const double if_at_the_ends = ((lightest_ + heaviest_) * sum) - (samples * lightest_ * heaviest_);
  return std::clamp(if_at_the_ends, if_even, sum * sum);
}

}  // namespace cfgprof
