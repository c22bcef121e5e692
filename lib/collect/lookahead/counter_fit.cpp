#include "collect/lookahead/counter_fit.h"

#include <algorithm>
#include <cmath>
#include <ctime>

#include "collect/lookahead/architecture.h"
#include ARCH_HOST

namespace cfgprof {
namespace {

constexpr int kCounterReadingTries = 4;
constexpr double kMinCounterIntervalNanoseconds = 250e6;
/// NTP changes the clock's rate by far less than this share.
constexpr double kMaxCounterDrift = 1e-4;

}  // namespace

/// Of a few tries, the quickest is the least likely to have been interrupted.
CounterReading CounterReading::now() {
  CounterReading best;
  std::uint64_t best_cycles = UINT64_MAX;
  for (int tries = 0; tries < kCounterReadingTries; ++tries) {
    timespec time{};
    const std::uint64_t before = read_cycle_counter();
    ::clock_gettime(CLOCK_MONOTONIC, &time);
    const std::uint64_t after = read_cycle_counter();
    if (after - before >= best_cycles) continue;
    best_cycles = after - before;
    best = {.time = (time.tv_sec * 1'000'000'000ULL) + time.tv_nsec, .counter = after};
  }
  return best;
}

void CounterFit::add(const CounterReading& reading) {
  if (last_) {
    const auto nanoseconds = static_cast<double>(reading.time - last_->time);
    if (nanoseconds < (rate_ > 0 ? kMinCounterIntervalNanoseconds : 1)) return;
    const auto cycles = static_cast<double>(static_cast<std::int64_t>(reading.counter - last_->counter));
    const double error = rate_ > 0 ? std::abs(cycles - (rate_ * nanoseconds)) : 0;
    rate_ = std::max(cycles / nanoseconds, 0.0);
    line_ = {};
    // The line is raised by its last error, so that a trace does not read less than its thread already has.
    if (error < kMaxCounterDrift * cycles) {
      line_ = {.time = reading.time,
               .counter = reading.counter + static_cast<std::uint64_t>(error),
               .rate = static_cast<std::uint64_t>(std::ldexp(rate_, kCounterRateShift))};
    }
  }
  last_ = reading;
}

}  // namespace cfgprof
