#include "output/shared/wording.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/text.h"
#include "model/profile/frequency.h"

namespace cfgprof {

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
  if (names.size() < 2) return joined(names, "");
  return joined(std::span(names).first(names.size() - 1), ", ") + " and " + names.back();
}

std::string samples_text(std::uint64_t samples, std::span<const SourceKind> sources) {
  return counted(samples, sources.empty() ? "sample" : source_names(sources) + " sample");
}

bool records_calls(std::span<const SourceKind> sources) {
  return std::ranges::any_of(
      sources, [](SourceKind each) { return each == SourceKind::Hardware || each == SourceKind::Lookahead; });
}

std::string amount_text(double amount, const Measure& measure) {
  if (!(amount > 0)) return "0";
  if (!measure.is_time()) {
    return amount < 100 ? fmt::format("{:.3g}", amount) : grouped(Frequency::from_double(std::round(amount)).value());
  }
  std::string_view unit = "s";
  for (const std::string_view smaller : {"ms", "µs", "ns"}) {
    if (amount >= 0.9995) break;
    amount *= 1000;
    unit = smaller;
  }
  return fmt::format("{:.{}f} {}", amount, (amount < 99.95 ? 1 : 0) + (amount < 9.995 ? 1 : 0), unit);
}

std::string window_text(const TimeRange& window) { return iso_time(window.start) + " to " + iso_time(window.end); }

std::string recorded_suffix(const std::optional<TimeRange>& window) {
  return window ? ", recorded from " + window_text(*window) : "";
}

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

std::string caption_of(const Measure& measure) {
  if (!measure.is_time()) return "Shares are of " + printable(measure.event) + ", not of time";
  const std::string estimate =
      measure.estimated_from.empty() ? "" : ", estimated from " + printable(measure.estimated_from);
  if (measure.user_only_share >= 1) return "Shares are of user time only" + estimate + ": kernel time was not recorded";
  if (measure.user_only_share > 0) {
    return "Shares are partly of user time only" + estimate + ": some runs did not record kernel time";
  }
  return estimate.empty() ? "" : "Shares are of CPU time" + estimate;
}

}  // namespace cfgprof
