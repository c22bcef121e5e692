#include "analysis/compare/count_tests.h"

#include <cmath>
#include <numbers>

#include "support/catch.h"

namespace cfgprof {
namespace {

/// A p-value that is too large only loses power, so more error is allowed on that side.
void check_tail(double distance, double exact) {
  const double ratio = std::erfc(distance / std::numbers::sqrt2) / 2 / exact;
  CHECK(ratio > 0.7);
  CHECK(ratio < 1.5);
}

double ways_to_choose(int all, int some) {
  double ways = 1;
  for (int i = 1; i <= some; ++i) ways *= static_cast<double>(all - some + i) / i;
  return ways;
}

Split split(int own, int others) { return {static_cast<double>(own), static_cast<double>(others)}; }

TEST_CASE("the threshold is the normal quantile that leaves one false alarm in a hundred diffs") {
  CHECK(noise_threshold(0) == Approx(2.576).margin(0.001));
  CHECK(noise_threshold(10) == Approx(3.291).margin(0.001));
  CHECK(noise_threshold(1000) == Approx(4.417).margin(0.001));
}

TEST_CASE("the z-score against a share keeps close to the binomial tail, for few counts and far out") {
  for (const double share : {0.1, 0.5, 0.9}) {
    for (const int all : {8, 20, 100}) {
      double exact = 0;
      for (int own = all; own > (all * share) + 1; --own) {
        exact += ways_to_choose(all, own) * std::pow(share, own) * std::pow(1 - share, all - own);
        if (exact < 1e-7) continue;
        CAPTURE(share, all, own);
        check_tail(distance_from_share(split(own, all - own), share), exact);
      }
    }
  }
}

TEST_CASE("the z-score between two splits keeps close to Fisher's test") {
  for (const int before : {8, 30, 200}) {
    constexpr int kAfter = 20;
    constexpr int kOwn = 8;
    double exact = 0;
    for (int own = kOwn; own > (kOwn * kAfter / (before + kAfter)) + 1; --own) {
      exact += ways_to_choose(kAfter, own) * ways_to_choose(before, kOwn - own) / ways_to_choose(before + kAfter, kOwn);
      if (exact < 1e-7) continue;
      CAPTURE(before, own);
      const double distance = distance_between(split(kOwn - own, before - kOwn + own), split(own, kAfter - own));
      check_tail(distance, exact);
    }
  }
}

TEST_CASE("empty or uninformative counts have a z-score of 0") {
  CHECK(distance_from_share({}, 0.5) == 0);
  CHECK(distance_between({}, {5, 5}) == 0);
  CHECK(distance_between({9, 0}, {500, 0}) == 0);
  CHECK(distance_between({0.4, 0}, {0, 0.4}) == 0);
}

}  // namespace
}  // namespace cfgprof
