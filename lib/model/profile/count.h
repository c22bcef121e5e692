#pragma once

#include <algorithm>
#include <optional>

#include "model/profile/frequency.h"
#include "model/profile/probability.h"

namespace cfgprof {

/// A count together with its interval, for deriving one count from others and for wording it.
///
/// The counts of one profile share most of their error, so the ends of intervals are combined as they are. That errs
/// on the wide side.
struct Count {
  Frequency value;
  std::optional<CountInterval> interval;  // absent in a static estimate

  /// Of a block, an edge, a call or the like.
  template <typename Counted>
  static Count of(const Counted& item) {
    return {item.count, item.count_interval};
  }

  [[nodiscard]] Frequency low() const { return interval ? interval->low : value; }
  [[nodiscard]] Frequency high() const { return interval ? interval->high : value; }

  Count& operator+=(const Count& other) {
    if (interval || other.interval) interval = CountInterval{low() + other.low(), high() + other.high()};
    value += other.value;
    return *this;
  }

  /// Becomes the larger of the two, whichever that truly is.
  void raise_to(const Count& other) {
    if (interval || other.interval) {
      interval = CountInterval{std::max(low(), other.low()), std::max(high(), other.high())};
    }
    value = std::max(value, other.value);
  }

  [[nodiscard]] Count part(double share, Interval share_interval) const {
    const auto times = [](Frequency count, double factor) {
      return factor == 1 ? count : Frequency::from_double(count.to_double() * factor);
    };
    Count result{.value = times(value, share)};
    if (interval) result.interval = CountInterval{times(low(), share_interval.low), times(high(), share_interval.high)};
    return result;
  }
};

}  // namespace cfgprof
