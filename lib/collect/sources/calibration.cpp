#include "collect/sources/calibration.h"

#include <unistd.h>

#include <algorithm>
#include <vector>

#include "base/clocks.h"
#include "binary/isa/busy_work.h"
#include "collect/perf/attr.h"

namespace cfgprof {
namespace {

constexpr Nanoseconds kAssumedCost = std::chrono::microseconds(40);
constexpr Nanoseconds kCalibrationPeriod = std::chrono::milliseconds(1);
constexpr Nanoseconds kMaxMeasuringTime = std::chrono::milliseconds(200);
constexpr std::size_t kTicksMeasured = 9;
// A margin for what a program pays afterwards, in cold caches and predictors. docs/benchmarks.md has the measurement.
constexpr double kColdCacheMargin = 1.5;

/// Spins on the clock. A tick shows as a pause between two readings, after which the ring holds a sample.
std::vector<Nanoseconds> time_ticks(RingReader& ring) {
  std::vector<Nanoseconds> pauses;
  Nanoseconds last = monotonic_time();
  const Nanoseconds deadline = last + kMaxMeasuringTime;
  while (pauses.size() < kTicksMeasured && last < deadline) {
    const Nanoseconds before = std::exchange(last, monotonic_time());
    if (!ring.has_records()) continue;
    pauses.push_back(monotonic_time() - before);
    ring.drain([](ByteView /*record*/) {});
    last = monotonic_time();
  }
  return pauses;
}

constexpr int kFirstMeasurements = 8;
constexpr int kMeasurementsAveraged = 64;
/// The fastest trial counts, since an interrupt or a cold cache may slow the others.
constexpr int kSpeedTrials = 3;
constexpr std::uint64_t kInstructions = 40'000;
constexpr std::uint64_t kSystemCalls = 8;

void make_system_calls(std::uint64_t count) {
  for (std::uint64_t made = 0; made < count; ++made) getppid();
}

/// The nanoseconds of one of the `count` things that `run` does.
double time_each(void (*run)(std::uint64_t), std::uint64_t count) {
  Nanoseconds quickest = Nanoseconds::max();
  for (int attempt = 0; attempt < kSpeedTrials; ++attempt) {
    const Nanoseconds start = monotonic_time();
    run(count);
    quickest = std::min(quickest, monotonic_time() - start);
  }
  return static_cast<double>(std::max(quickest, Nanoseconds(1)).count()) / static_cast<double>(count);
}

}  // namespace

Nanoseconds measure_interrupt_cost(PerfKernel& kernel) {
  const Result<std::unique_ptr<PerfEvent>> event = kernel.open(clock_attr(kCalibrationPeriod.count()), {}, -1);
  if (!event) return kAssumedCost;
  const Result<RingMemory> memory = (*event)->map_ring(1);
  if (!memory || !(*event)->set_enabled(true)) return kAssumedCost;
  RingReader ring(*memory);
  std::vector<Nanoseconds> pauses = time_ticks(ring);
  if (pauses.size() < kTicksMeasured) return kAssumedCost;
  // The median, since the thread may also have been preempted at a tick.
  std::ranges::sort(pauses);
  return std::chrono::duration_cast<Nanoseconds>(pauses[kTicksMeasured / 2] * kColdCacheMargin);
}

SpeedMeter::SpeedMeter() {
  while (measurements_ < kFirstMeasurements) measure();
}

void SpeedMeter::measure() {
  measurements_ = std::min(measurements_ + 1, kMeasurementsAveraged);
  speed_.instruction += (time_each(run_simple_instructions, kInstructions) - speed_.instruction) / measurements_;
  speed_.system_call += (time_each(make_system_calls, kSystemCalls) - speed_.system_call) / measurements_;
}

}  // namespace cfgprof
