#include "collect/lookahead/counter_fit.h"

#include "support/check.h"

namespace cfgprof::test {
namespace {

constexpr std::uint64_t kSecond = 1'000'000'000;

struct SteadyCounter {
  /// At 2.5 GHz.
  static std::uint64_t truth(std::uint64_t time) { return 777 + (time * 5 / 2); }
  void read(std::uint64_t time, std::uint64_t offset = 0) { fit.add({.time = time, .counter = truth(time) + offset}); }
  [[nodiscard]] std::uint64_t at(std::uint64_t time) const { return counter_at(&fit.line(), time); }

  CounterFit fit;
};

TEST_CASE_METHOD(SteadyCounter, "two readings give the counter for the next few seconds") {
  read(10 * kSecond);
  CHECK(at(10 * kSecond) == 0);
  read(11 * kSecond);
  CHECK(at(11 * kSecond) == truth(11 * kSecond));
  CHECK(at(15 * kSecond) == truth(15 * kSecond));
  CHECK(at(16 * kSecond) == 0);
  CHECK(at(10 * kSecond) == 0);

  SECTION("a reading soon after does not tilt the line") {
    read((11 * kSecond) + 1000, 50);
    CHECK(at(12 * kSecond) == truth(12 * kSecond));
  }
  SECTION("where the rate wanders, the line stays ahead of the counter") {
    read(12 * kSecond, 5000);
    CHECK(at(13 * kSecond) >= truth(13 * kSecond) + 14'000);
    CHECK(at(13 * kSecond) <= truth(13 * kSecond) + 16'000);
  }
  SECTION("after a jump the counter is unknown until it is steady again") {
    const std::uint64_t jump = GENERATE(60 * kSecond, -20 * kSecond);
    read(12 * kSecond, jump);
    CHECK(at(12 * kSecond) == 0);
    read(13 * kSecond, jump);
    read(14 * kSecond, jump);
    CHECK(at(15 * kSecond) == truth(15 * kSecond) + jump);
  }
}

}  // namespace
}  // namespace cfgprof::test
