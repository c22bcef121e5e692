#include <gmpxx.h>
#include <rapidcheck.h>

#include <cmath>
#include <limits>

#include "model/profile/frequency.h"
#include "model/profile/probability.h"
#include "support/check.h"

namespace cfgprof {
namespace {

/// Any value, with the extremes and the neighbours of each power of two well represented.
template <typename T>
T extreme_or_any() {
  const auto near_a_power = rc::gen::exec([] {
    const int bit = *rc::gen::resize(100, rc::gen::inRange(0, std::numeric_limits<T>::digits));
    return static_cast<T>((T{1} << bit) + *rc::gen::element(-1, 0, 1));
  });
  constexpr T kMax = std::numeric_limits<T>::max();
  return *rc::gen::oneOf(rc::gen::element<T>(0, 1, kMax - 1, kMax), near_a_power,
                         rc::gen::resize(100, rc::gen::arbitrary<T>()));
}

Probability any_probability() {
  const auto a = extreme_or_any<std::uint32_t>();
  const auto b = extreme_or_any<std::uint32_t>();
  return {std::min(a, b), std::max(a, b)};
}

mpq_class exact(Probability probability) { return mpq_class(probability.numerator()) / probability.denominator(); }

std::uint64_t saturated(const mpz_class& value) {
  return value > Frequency::max().value() ? Frequency::max().value() : value.get_ui();
}

TEST_CASE("a frequency times a probability is the exact floor") {
  REQUIRE(rc::check([] {
    const Frequency frequency(extreme_or_any<std::uint64_t>());
    const Probability probability = any_probability();
    const mpz_class expected = mpz_class(frequency.value()) * probability.numerator() / probability.denominator();
    RC_ASSERT((frequency * probability).value() == expected.get_ui());
  }));
  CHECK(Frequency::max() * Probability(0xfffffffe, 0xffffffff) == Frequency(0xfffffffefffffffe));
}

TEST_CASE("sums and differences saturate") {
  REQUIRE(rc::check([] {
    const auto a = extreme_or_any<std::uint64_t>();
    const auto b = extreme_or_any<std::uint64_t>();
    RC_ASSERT((Frequency(a) + Frequency(b)).value() == saturated(mpz_class(a) + b));
    RC_ASSERT((Frequency(a) - Frequency(b)).value() == (a > b ? a - b : 0));
  }));
}

TEST_CASE("probabilities compare by value") {
  REQUIRE(rc::check([] {
    const Probability a = any_probability();
    const Probability b = any_probability();
    RC_ASSERT((a < b) == (exact(a) < exact(b)));
    RC_ASSERT((a == b) == (exact(a) == exact(b)));
  }));
  CHECK(Probability(3, 2) == Probability::one());
  CHECK(Probability(3, 0) == Probability());
}

TEST_CASE("shares sum to exactly one and never round a positive weight to zero") {
  REQUIRE(rc::check([] {
    constexpr double kMax = std::numeric_limits<double>::max();
    const auto weight =
        rc::gen::oneOf(rc::gen::arbitrary<double>(), rc::gen::element(0.0, 1e-300, 1.0, kMax, HUGE_VAL, std::nan("")));
    const auto weights = *rc::gen::nonEmpty(rc::gen::container<std::vector<double>>(weight));
    const std::vector<Probability> shares = Probability::distribute(weights);
    mpq_class sum;
    for (std::size_t i = 0; i < weights.size(); ++i) {
      sum += exact(shares[i]);
      if (weights[i] > 0) RC_ASSERT(shares[i].numerator() > 0U);
    }
    RC_ASSERT(cmp(sum, 1) == 0);
  }));
  const std::vector<Probability> shares = Probability::distribute(std::vector{3.0, 0.0, 1.0});
  CHECK(shares[0].to_double() == Approx(0.75));
  CHECK(shares[1] == Probability());
}

TEST_CASE("conversions from floating point clamp") {
  CHECK(Frequency::from_double(std::nan("")) == Frequency(0));
  CHECK(Frequency::from_double(-1) == Frequency(0));
  CHECK(Frequency::from_double(2.5) == Frequency(3));
  CHECK(Frequency::from_double(0x1p64) == Frequency::max());
}

}  // namespace
}  // namespace cfgprof
