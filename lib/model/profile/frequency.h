#pragma once

#include <compare>
#include <cstdint>
#include <limits>

#include "model/profile/probability.h"

namespace cfgprof {

constexpr std::uint64_t saturating_add(std::uint64_t a, std::uint64_t b) {
  return a + b < a ? std::numeric_limits<std::uint64_t>::max() : a + b;
}

/// How often something runs. Arithmetic is exact where the result fits, and saturates where it does not.
class Frequency {
 public:
  constexpr Frequency() = default;
  constexpr explicit Frequency(std::uint64_t value) : value_(value) {}

  static constexpr Frequency max() { return Frequency(std::numeric_limits<std::uint64_t>::max()); }
  /// Rounds to the nearest; NaN and negative values become 0.
  static constexpr Frequency from_double(double value) {
    if (!(value > 0)) return {};
    if (value >= 0x1p64) return max();
    const auto whole = static_cast<std::uint64_t>(value);
    return Frequency(whole + (value - static_cast<double>(whole) >= 0.5 ? 1 : 0));
  }

  [[nodiscard]] constexpr std::uint64_t value() const { return value_; }
  [[nodiscard]] constexpr double to_double() const { return static_cast<double>(value_); }

  constexpr Frequency& operator+=(Frequency other) {
    value_ = saturating_add(value_, other.value_);
    return *this;
  }
  friend constexpr Frequency operator+(Frequency a, Frequency b) { return a += b; }
  friend constexpr Frequency operator-(Frequency a, Frequency b) { return Frequency(a > b ? a.value_ - b.value_ : 0); }

  /// The exact floor of the product.
  friend constexpr Frequency operator*(Frequency frequency, Probability probability) {
    const __uint128_t product = __uint128_t{frequency.value_} * probability.numerator();  // takes up to 96 bits
    return Frequency(static_cast<std::uint64_t>(product / probability.denominator()));
  }

  friend constexpr auto operator<=>(Frequency, Frequency) = default;

 private:
  std::uint64_t value_ = 0;
};

/// A 90% interval of a count.
struct CountInterval {
  Frequency low;
  Frequency high;

  friend bool operator==(const CountInterval&, const CountInterval&) = default;
};

}  // namespace cfgprof
