#include "collect/sources/core_speed.h"

#include <algorithm>

#include "base/clocks.h"
#include "binary/isa/busy_work.h"

namespace cfgprof {
namespace {

constexpr int kFirstMeasurements = 8;
constexpr int kMeasurementsAveraged = 64;
/// The fastest trial counts, since an interrupt or a cold cache may slow the others.
constexpr int kSpeedTrials = 3;
constexpr std::uint64_t kInstructions = 40'000;

}  // namespace

CoreSpeed::CoreSpeed() {
  while (measurements_ < kFirstMeasurements) measure();
}

void CoreSpeed::measure() {
  Nanoseconds quickest = Nanoseconds::max();
  for (int attempt = 0; attempt < kSpeedTrials; ++attempt) {
    const Nanoseconds start = monotonic_time();
    run_simple_instructions(kInstructions);
    quickest = std::min(quickest, monotonic_time() - start);
  }
  measurements_ = std::min(measurements_ + 1, kMeasurementsAveraged);
  const double each = static_cast<double>(std::max(quickest, Nanoseconds(1)).count()) / kInstructions;
  nanoseconds_ += (each - nanoseconds_) / measurements_;
}

}  // namespace cfgprof
