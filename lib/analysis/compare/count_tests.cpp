#include "analysis/compare/count_tests.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace cfgprof {
namespace {

constexpr double kFalseAlarmRate = 0.01;

double deviance(double seen, double expected) { return seen > 0 ? 2 * seen * std::log(seen / expected) : 0; }

/// The deviance of a split whose own count exceeds the expected one by `surplus`.
double deviance(Split expected, double surplus) {
  return deviance(expected.own + surplus, expected.own) + deviance(expected.others - surplus, expected.others);
}

double continuity_corrected(double surplus) { return std::copysign(std::max(std::abs(surplus) - 0.5, 0.0), surplus); }

double signed_root(double total_deviance, double sign) {
  return std::copysign(std::sqrt(std::max(total_deviance, 0.0)), sign);
}

Split split_by_share(double total, double share) { return {total * share, total * (1 - share)}; }

}  // namespace

double noise_threshold(std::size_t comparisons) {
  const double rate = kFalseAlarmRate / static_cast<double>(std::max<std::size_t>(comparisons, 1));
  double low = 0;
  double high = 10;
  while (high - low > 1e-4) {
    const double middle = (low + high) / 2;
    (std::erfc(middle / std::numbers::sqrt2) > rate ? low : high) = middle;
  }
  return high;
}

double distance_from_share(Split seen, double share) {
  const Split expected = split_by_share(seen.total(), share);
  if (expected.own <= 0 || expected.others <= 0) return 0;
  const double surplus = continuity_corrected(seen.own - expected.own);
  return signed_root(deviance(expected, surplus), surplus);
}

double distance_between(Split before, Split after) {
  const double share = (before.own + after.own) / (before.total() + after.total());
  if (before.total() <= 0 || after.total() <= 0 || share <= 0 || share >= 1) return 0;
  const Split expected_after = split_by_share(after.total(), share);
  const double surplus = continuity_corrected(after.own - expected_after.own);
  return signed_root(deviance(split_by_share(before.total(), share), -surplus) + deviance(expected_after, surplus),
                     surplus);
}

}  // namespace cfgprof
