#include "base/number_text.h"

#include <fmt/core.h>

namespace cfgprof {

double share_of(double part, double whole) { return whole > 0 ? part / whole : 0; }

std::string percent(double share) {
  constexpr double kRoundingError = 1e-12;
  if (!(share > 0)) return "0%";
  if (share < 0.0005) return "<0.1%";
  if (share >= 1 - kRoundingError) return "100%";
  if (share >= 0.9995) return ">99.9%";
  return fmt::format("{:.1f}%", 100 * share);
}

std::string grouped(std::uint64_t number) {
  std::string digits = std::to_string(number);
  for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, 1, ',');
  return digits;
}

std::string rounded(std::uint64_t number) {
  if (number < 1000) return std::to_string(number);
  std::string_view prefixes = "kMGTPE";
  double value = static_cast<double>(number) / 1000;
  while (value >= 999.5) {
    value /= 1000;
    prefixes.remove_prefix(1);
  }
  const int decimals = (value < 99.95 ? 1 : 0) + (value < 9.995 ? 1 : 0);
  return fmt::format("{:.{}f}{}", value, decimals, prefixes.front());
}

std::string counted(std::uint64_t number, std::string_view noun) {
  return fmt::format("{} {}{}", grouped(number), noun, number == 1 ? "" : "s");
}

}  // namespace cfgprof
