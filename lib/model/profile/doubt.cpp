#include "model/profile/doubt.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <string_view>

#include "base/number_text.h"

namespace cfgprof {
namespace {

/// If an interval's ends differ by more than this factor, one of them says next to nothing.
constexpr double kMaxRangeRatio = 1000;
/// From this factor between its ends, a range bears one digit and not two.
constexpr double kOneDigitRatio = 10;
/// A probability whose interval is wider than this gets no decimal.
constexpr double kMaxNarrowWidth = 0.1;
/// Keeps an error in the last bit from moving a rounded number by a whole step.
constexpr double kSlack = 1e-9;
constexpr std::uint64_t kMinSamplesForPlainShare = 30;

enum class Rounding : std::uint8_t { Down, Up };

/// An end of a range, as "1.2M". Ends are rounded outwards, so that the text holds the whole interval.
std::string end_text(Frequency end, int digits, Rounding rounding) {
  const std::uint64_t limit = digits == 1 ? 10 : 100;
  std::uint64_t unit = 1;
  while (end.value() / unit >= limit) unit *= 10;
  const std::uint64_t units = (end.value() / unit) + (rounding == Rounding::Up && end.value() % unit != 0 ? 1 : 0);
  double value = static_cast<double>(units) * static_cast<double>(unit);
  std::string_view prefix;
  for (const std::string_view larger : {"k", "M", "G", "T", "P", "E"}) {
    if (value < 1000) break;
    value /= 1000;
    prefix = larger;
  }
  return fmt::format("{:g}{}", value, prefix);
}

std::string count_range_text(const Count& count) {
  const int digits = count.high().to_double() >= kOneDigitRatio * count.low().to_double() ? 1 : 2;
  return end_text(count.low(), digits, Rounding::Down) + "–" + end_text(count.high(), digits, Rounding::Up);
}

bool is_narrow(Interval interval) { return interval.high - interval.low <= kMaxNarrowWidth + kSlack; }

/// The percentage below which a share lies, from its interval's upper end. It has a decimal only under 1%.
double percent_above(double share) {
  const double tenths = std::max(std::ceil((1000 * share) - kSlack), 1.0);
  return tenths < 10 ? tenths / 10 : std::ceil(tenths / 10);
}

}  // namespace

bool is_well_known(double value, double low, double high) { return 2 * low >= value && high <= 2 * value; }

bool is_well_known(const Count& count) {
  return is_well_known(count.value.to_double(), count.low().to_double(), count.high().to_double());
}

std::string count_text(const Count& count) {
  if (is_well_known(count)) return rounded(count.value.value());
  const double low = count.low().to_double();
  if (count.high().to_double() <= kMaxRangeRatio * low) return count_range_text(count);
  if (low > 0 && count.value.to_double() <= 2 * low) return "≥" + end_text(count.low(), 1, Rounding::Down);
  return "≤" + end_text(count.high(), 1, Rounding::Up);
}

std::string count_in_full(const Count& count) {
  return is_well_known(count) ? grouped(count.value.value()) : count_range_text(count);
}

std::string trips_text(double trips, bool is_lower_bound) {
  if (trips < 10) return fmt::format("{:.1f}", is_lower_bound ? std::floor(10 * trips) / 10 : trips);
  return is_lower_bound ? end_text(Frequency::from_double(std::floor(trips)), 2, Rounding::Down)
                        : rounded(Frequency::from_double(trips).value());
}

std::string probability_text(double probability, const std::optional<Interval>& interval) {
  if (!interval || interval->low >= interval->high) return percent(probability);
  const bool narrow = is_narrow(*interval);
  // Outcomes that all went one way show only how rare the other way is at most.
  const double near_end = narrow ? 0.0005 : 0.05;
  if (probability < near_end && interval->high <= 0.5) return fmt::format("<{:g}%", percent_above(interval->high));
  if (probability >= 1 - near_end && interval->low >= 0.5) {
    return fmt::format(">{:g}%", 100 - percent_above(1 - interval->low));
  }
  return narrow ? percent(probability) : fmt::format("~{:g}%", std::clamp(std::round(100 * probability), 1.0, 99.0));
}

std::pair<std::string, std::string> percent_ends(Interval interval) {
  const int decimals = is_narrow(interval) ? 1 : 0;
  const double steps = decimals == 1 ? 1000 : 100;
  const auto text = [&](double step) {
    return step >= steps ? "100" : fmt::format("{:.{}f}", 100 * step / steps, decimals);
  };
  return {text(std::floor((steps * interval.low) + kSlack)),
          text(std::abs(std::ceil((steps * interval.high) - kSlack)))};
}

Interval interval_of_share(double share, double sightings) {
  constexpr double kZScoreSquared = 1.645 * 1.645;
  if (!(sightings > 0)) return {};
  const double pull = kZScoreSquared / sightings;
  const double centre = (share + (pull / 2)) / (1 + pull);
  const double half_width = std::sqrt(pull * ((share * (1 - share)) + (pull / 4))) / (1 + pull);
  return {.low = std::min(std::max(centre - half_width, 0.0), share),
          .high = std::max(std::min(centre + half_width, 1.0), share)};
}

std::string sample_share_text(std::uint64_t part, std::uint64_t all) {
  const double share = share_of(static_cast<double>(part), static_cast<double>(all));
  if (all >= kMinSamplesForPlainShare) return percent(share);
  return probability_text(share, interval_of_share(share, static_cast<double>(all)));
}

}  // namespace cfgprof
