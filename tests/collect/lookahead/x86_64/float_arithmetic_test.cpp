// The interpreter's floating point against this CPU's, on many more numbers than whole instructions leave time for.

#include <bit>
#include <cmath>
#include <limits>

#include "../random.h"
#include "native_interpreter.h"
#include "support.h"
#include "support/check.h"

namespace cfgprof::test {
namespace {

template <typename Float>
using Bits = std::conditional_t<sizeof(Float) == 4, U32, U64>;

/// Runs of ones and zeros make carries, ties and cancellation common.
template <typename Float>
Float random_normal(Random& random) {
  using Limits = std::numeric_limits<Float>;
  U64 digits = random.one_in(3) ? random.word() : (~0ULL >> random.below(64)) ^ (~0ULL >> random.below(64));
  if (random.one_in(4)) digits ^= 1ULL << random.below(64);
  const auto whole = static_cast<Float>((digits | 1ULL << 63) >> (64 - Limits::digits));
  const int spread = random.among({1, 3, 2 * Limits::digits, Limits::max_exponent - 2});
  const Float number =
      random.one_in(50) ? 0 : std::ldexp(whole, 1 - Limits::digits + random.below(2 * spread) - spread);
  return random.one_in(2) ? number : -number;
}

template <typename Float>
void check_against_cpu() {
  Random random(Catch::rngSeed());
  for (int left = 50'000 * effort(); left > 0; --left) {
    const auto a = random_normal<Float>(random);
    const auto b = random_normal<Float>(random);
    const auto check = [&](FloatVariant variant, U64 immediate, Float expected, bool is_exactly_zero) {
      const U64 result = compute_floats(variant, sizeof(Float), immediate, std::bit_cast<Bits<Float>>(a),
                                        std::bit_cast<Bits<Float>>(b));
      const bool needs_result =
          is_exactly_zero || (std::isfinite(expected) && std::abs(expected) > std::numeric_limits<Float>::min());
      if (result == std::bit_cast<Bits<Float>>(expected) || (result == ~0ULL && !needs_result)) return;
      FAIL(fmt::format("variant {} ({}) of {:a} and {:a} gives {:#x}, not {:a}", static_cast<int>(variant), immediate,
                       a, b, result, expected));
    };
    check(kFloatAdd, 0, a + b, a == -b);
    check(kFloatSubtract, 0, a - b, a == b);
    check(kFloatMultiply, 0, a * b, a == 0 || b == 0);
    check(kFloatDivide, 0, a / b, a == 0 && b != 0);
    check(kFloatRoot, 0, std::sqrt(b), b == 0);
    check(kFloatRound, 0, std::nearbyint(b), true);
    check(kFloatRound, 1, std::floor(b), true);
    check(kFloatRound, 2, std::ceil(b), true);
    check(kFloatRound, 3, std::trunc(b), true);
    const auto integer = static_cast<std::make_signed_t<Bits<Float>>>(std::bit_cast<Bits<Float>>(b));
    check(kFloatFromInteger, 0, static_cast<Float>(integer), true);
  }
  SUCCEED();
}

/// Half of the addends are close to minus the product, so that the low half of the product decides the result.
template <typename Float>
void check_fused() {
  using Limits = std::numeric_limits<Float>;
  Random random(Catch::rngSeed());
  const auto bits = [](Float number) { return std::bit_cast<Bits<Float>>(number); };
  for (int left = 200'000 * effort(); left > 0; --left) {
    const auto a = random_normal<Float>(random);
    const auto b = random_normal<Float>(random);
    const auto opposite = std::bit_cast<Float>(bits(-a * b) + random.below(5) - 2);
    const Float c = std::isnormal(opposite) && random.one_in(2) ? opposite : random_normal<Float>(random);
    const Float expected = std::fma(a, b, c);
    const U64 result = compute_fused(sizeof(Float), bits(a), bits(b), bits(c));
    const bool needs_result = std::isfinite(expected) && (std::abs(expected) > Limits::min() || a == 0 || b == 0);
    if (result == bits(expected) || (result == ~0ULL && !needs_result)) continue;
    FAIL(fmt::format("{:a} * {:a} + {:a} gives {:#x}, not {:a}", a, b, c, result, expected));
  }
  SUCCEED();
}

TEST_CASE("floats are rounded as the CPU rounds them") { check_against_cpu<float>(); }
TEST_CASE("doubles are rounded as the CPU rounds them") { check_against_cpu<double>(); }

TEST_CASE("a fused multiply-add is rounded once") {
  check_fused<float>();
  check_fused<double>();
}

}  // namespace
}  // namespace cfgprof::test
