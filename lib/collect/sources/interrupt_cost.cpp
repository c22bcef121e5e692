#include "collect/sources/interrupt_cost.h"

#include <algorithm>
#include <vector>

#include "base/clocks.h"
#include "collect/perf/attr.h"

namespace cfgprof {
namespace {

constexpr Nanoseconds kAssumedCost = std::chrono::microseconds(40);
constexpr Nanoseconds kPeriod = std::chrono::milliseconds(1);
constexpr Nanoseconds kMaxMeasuringTime = std::chrono::milliseconds(200);
constexpr std::size_t kTicks = 9;
// A margin for what a program pays afterwards, in cold caches and predictors. docs/benchmarks.md has the
// measurement.
constexpr double kColdCacheMargin = 1.5;

/// Spins on the clock. A tick shows as a pause between two readings, after which the ring holds a sample.
std::vector<Nanoseconds> time_ticks(RingReader& ring) {
  std::vector<Nanoseconds> pauses;
  Nanoseconds last = monotonic_time();
  const Nanoseconds deadline = last + kMaxMeasuringTime;
  while (pauses.size() < kTicks && last < deadline) {
    const Nanoseconds before = std::exchange(last, monotonic_time());
    if (!ring.has_records()) continue;
    pauses.push_back(monotonic_time() - before);
    ring.drain([](ByteView /*record*/) {});
    last = monotonic_time();
  }
  return pauses;
}

}  // namespace

Nanoseconds measure_interrupt_cost(PerfKernel& kernel) {
  const Result<std::unique_ptr<PerfEvent>> event = kernel.open(clock_attr(kPeriod.count()), {}, -1);
  if (!event) return kAssumedCost;
  const Result<RingMemory> memory = (*event)->map_ring(1);
  if (!memory || !(*event)->set_enabled(true)) return kAssumedCost;
  RingReader ring(*memory);
  std::vector<Nanoseconds> pauses = time_ticks(ring);
  if (pauses.size() < kTicks) return kAssumedCost;
  // The median, since the thread may also have been preempted at a tick.
  std::ranges::sort(pauses);
  return std::chrono::duration_cast<Nanoseconds>(pauses[kTicks / 2] * kColdCacheMargin);
}

}  // namespace cfgprof
