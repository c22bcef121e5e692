#include "analysis/compare/count_tests.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace cfgprof {
namespace {

constexpr double kFalseAlarmRate = 0.01;

double deviance(double seen, double due) { return seen > 0 ? 2 * seen * std::log(seen / due) : 0; }

/// Of a split whose own kind has `surplus` more than is due.
double deviance(Split due, double surplus) {
  return deviance(due.own + surplus, due.own) + deviance(due.others - surplus, due.others);
}

double less_half_a_count(double surplus) { return std::copysign(std::max(std::abs(surplus) - 0.5, 0.0), surplus); }

double signed_root(double misfit, double sign) { return std::copysign(std::sqrt(std::max(misfit, 0.0)), sign); }

Split shared_out(double total, double share) { return {total * share, total * (1 - share)}; }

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
  const Split due = shared_out(seen.total(), share);
  if (due.own <= 0 || due.others <= 0) return 0;
  const double surplus = less_half_a_count(seen.own - due.own);
  return signed_root(deviance(due, surplus), surplus);
}

double distance_between(Split before, Split after) {
  const double share = (before.own + after.own) / (before.total() + after.total());
  if (before.total() <= 0 || after.total() <= 0 || share <= 0 || share >= 1) return 0;
  const Split due_after = shared_out(after.total(), share);
  const double surplus = less_half_a_count(after.own - due_after.own);
  return signed_root(deviance(shared_out(before.total(), share), -surplus) + deviance(due_after, surplus), surplus);
}

}  // namespace cfgprof
