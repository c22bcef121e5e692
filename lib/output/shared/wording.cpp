#include "output/shared/wording.h"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "base/text.h"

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

std::string joined(std::span<const std::string> parts, std::string_view separator) {
  std::string text;
  for (const std::string& part : parts) {
    if (!text.empty() && !part.empty()) text += separator;
    text += part;
  }
  return text;
}

std::string source_names(std::span<const SourceKind> sources) {
  std::vector<std::string> names;
  for (const SourceKind source : sources) names.emplace_back(name_of(source));
  return joined(names, " and ");
}

bool sees_calls(std::span<const SourceKind> sources) {
  return std::ranges::any_of(
      sources, [](SourceKind each) { return each == SourceKind::Hardware || each == SourceKind::Lookahead; });
}

std::string window_text(const TimeRange& window) { return iso_time(window.start) + " to " + iso_time(window.end); }

std::string excerpt(std::string_view text, std::size_t columns) { return shortened(printable(text), columns); }

std::string markup_escaped(std::string_view text) {
  constexpr std::string_view kSpecial = "&<>\"'";
  std::string escaped;
  for (const char each : text) {
    if (kSpecial.find(each) == std::string_view::npos) {
      escaped += each;
    } else {
      escaped += fmt::format("&#{};", static_cast<int>(each));
    }
  }
  return escaped;
}

}  // namespace cfgprof
