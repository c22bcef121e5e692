#pragma once

#include <compare>
#include <cstdint>
#include <span>
#include <vector>

namespace cfgprof {

/// A ratio of two 32-bit numbers, at most 1.
class Probability {
 public:
  /// The denominator that `distribute` uses.
  static constexpr std::uint32_t kScale = 1U << 31;

  constexpr Probability() = default;
  /// A ratio above 1 becomes 1, and a denominator of 0 gives 0.
  constexpr Probability(std::uint32_t numerator, std::uint32_t denominator)
      : numerator_(numerator < denominator ? numerator : denominator),
        denominator_(denominator == 0 ? 1 : denominator) {}

  static constexpr Probability one() { return {1, 1}; }
  /// Probabilities in proportion to `weights` that sum to exactly 1. A positive weight never becomes 0. If no weight
  /// is positive all get the same probability.
  static std::vector<Probability> distribute(std::span<const double> weights);

  [[nodiscard]] constexpr std::uint32_t numerator() const { return numerator_; }
  [[nodiscard]] constexpr std::uint32_t denominator() const { return denominator_; }
  [[nodiscard]] constexpr double to_double() const { return static_cast<double>(numerator_) / denominator_; }

  friend constexpr std::weak_ordering operator<=>(Probability a, Probability b) {
    return std::uint64_t{a.numerator_} * b.denominator_ <=> std::uint64_t{b.numerator_} * a.denominator_;
  }
  friend constexpr bool operator==(Probability a, Probability b) { return std::is_eq(a <=> b); }

 private:
  std::uint32_t numerator_ = 0;
  std::uint32_t denominator_ = 1;
};

/// A 90% interval of a probability, or of another ratio.
struct Interval {
  double low = 0;
  double high = 1;
};

}  // namespace cfgprof
