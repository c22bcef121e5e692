#include "model/profile/doubt.h"

#include "support/check.h"

namespace cfgprof::test {
namespace {

Count count_within(std::uint64_t low, std::uint64_t value, std::uint64_t high) {
  return {Frequency(value), CountInterval{Frequency(low), Frequency(high)}};
}

TEST_CASE("a count is plain only if its interval lies within a factor of two of it") {
  CHECK(count_text({.value = Frequency(1'234'567)}) == "1.23M");
  CHECK(count_text(count_within(500, 1000, 2000)) == "1.00k");
  CHECK(count_text(count_within(499, 1000, 2000)) == "490–2k");
  CHECK(count_text(count_within(500, 1000, 2001)) == "500–2.1k");
  CHECK(count_text(count_within(0, 0, 0)) == "0");
  CHECK(count_in_full(count_within(900, 1234, 2000)) == "1,234");
}

TEST_CASE("a wide range has one digit, and one whose end says nothing is a bound") {
  CHECK(count_text(count_within(29'000, 117'000, 910'000)) == "20k–1M");
  CHECK(count_text(count_within(0, 0, 3)) == "≤3");
  CHECK(count_text(count_within(1, 117'000, 351'000)) == "≤400k");
  CHECK(count_text(count_within(1, 1, 351'000)) == "≥1");
  CHECK(count_in_full(count_within(1, 117'000, 351'000)) == "1–400k");
  CHECK(count_text(count_within(0, 5, Frequency::max().value())) == "≤20E");
}

TEST_CASE("counts derived from others keep an interval, and static ones get none") {
  Count sum;
  sum += {.value = Frequency(7)};
  CHECK_FALSE(sum.part(0.5, {0.25, 1}).interval);
  sum += count_within(1, 10, 100);
  CHECK(sum.interval == count_within(8, 17, 107).interval);
  sum.raise_to(count_within(10, 12, 14));
  CHECK(sum.value == Frequency(17));
  CHECK(sum.interval == count_within(10, 17, 107).interval);
  CHECK(count_within(40, 100, 200).part(0.5, {0.25, 0.75}).interval == count_within(10, 50, 150).interval);
}

TEST_CASE("a probability has no more digits than its interval bears") {
  CHECK(probability_text(0.1234, std::nullopt) == "12.3%");
  CHECK(probability_text(0.1234, Interval{0.1, 0.15}) == "12.3%");
  CHECK(probability_text(2.0 / 3, interval_of_share(2.0 / 3, 3)) == "~67%");
  CHECK(percent_ends({0.254, 0.922}) == std::pair<std::string, std::string>("25", "93"));
  CHECK(percent_ends({0, 0.0012}) == std::pair<std::string, std::string>("0.0", "0.2"));
  CHECK(sample_share_text(1, 3) == "~33%");
  CHECK(sample_share_text(100, 300) == "33.3%");
}

TEST_CASE("only a certain outcome reads 100% or 0%") {
  CHECK(probability_text(1, Interval{1, 1}) == "100%");
  CHECK(probability_text(1, interval_of_share(1, 3)) == ">52%");
  CHECK(probability_text(0, interval_of_share(0, 3)) == "<48%");
  CHECK(probability_text(0.99999, Interval{0.93, 1}) == ">93%");
  CHECK(probability_text(0.99999, Interval{0.9955, 1}) == ">99.5%");
  CHECK(probability_text(1, Interval{0.99999, 1}) == ">99.9%");
  CHECK(probability_text(1, Interval{}) == "~99%");
}

TEST_CASE("a lower bound of trips is never rounded up") {
  CHECK(trips_text(7.58, false) == "7.6");
  CHECK(trips_text(7.58, true) == "7.5");
  CHECK(trips_text(1299.9, true) == "1.2k");
}

}  // namespace
}  // namespace cfgprof::test
