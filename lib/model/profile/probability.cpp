#include "model/profile/probability.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace cfgprof {

std::vector<Probability> Probability::distribute(std::span<const double> weights) {
  // Dividing by the largest weight first keeps the sum finite.
  const auto usable = [](double weight) {
    return weight > 0 ? std::min(weight, std::numeric_limits<double>::max()) : 0.0;
  };
  double largest = 0;
  for (const double weight : weights) largest = std::max(largest, usable(weight));
  const auto relative = [&](double weight) { return largest > 0 ? usable(weight) / largest : 1.0; };
  const auto reserved = [&](double weight) { return largest == 0 || weight > 0 ? 1U : 0U; };

  double total = 0;
  std::uint32_t to_share = kScale;
  for (const double weight : weights) {
    total += relative(weight);
    to_share -= reserved(weight);
  }

  // Rounding the running sum, not each share, makes the errors cancel.
  std::vector<Probability> shares;
  shares.reserve(weights.size());
  double running = 0;
  std::uint32_t shared = 0;
  for (const double weight : weights) {
    running += relative(weight);
    const auto up_to_here = static_cast<std::uint32_t>(std::llround(running / total * to_share));
    shares.emplace_back(up_to_here - shared + reserved(weight), kScale);
    shared = up_to_here;
  }
  return shares;
}

}  // namespace cfgprof
