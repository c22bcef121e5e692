#include "analysis/compare/sample_sizes.h"

#include <algorithm>
#include <numeric>

namespace cfgprof {

SampleSizes::SampleSizes(std::vector<double> means) {
  // A few odd samples, such as perf's first ones while it seeks its rate, must not widen the range for all.
  constexpr std::size_t kRowsForALightStray = 10;
  constexpr double kShareOfHeavyStrays = 0.01;
  if (means.empty()) return;
  std::ranges::sort(means);
  lightest_ = means[means.size() / kRowsForALightStray];
  double spare = kShareOfHeavyStrays * std::reduce(means.begin(), means.end());
  while (means.size() > 1 && means.back() < spare) {
    spare -= means.back();
    means.pop_back();
  }
  heaviest_ = means.back();
}

double SampleSizes::variance_of(double sum, std::uint64_t count) const {
  if (count == 0) return 0;
  const auto samples = static_cast<double>(count);
  const double if_even = sum * sum / samples;
  // Bhatia and Davis's bound: each sample is at one end of the range.
  const double if_at_the_ends = ((lightest_ + heaviest_) * sum) - (samples * lightest_ * heaviest_);
  return std::clamp(if_at_the_ends, if_even, sum * sum);
}

}  // namespace cfgprof
