#include "collect/sources/calibration.h"

#include <unistd.h>

#include <algorithm>
#include <functional>
#include <optional>
#include <vector>

#include "base/clocks.h"
#include "collect/perf/attr.h"

namespace cfgprof {
namespace {

constexpr Nanoseconds kAssumedCost = std::chrono::microseconds(40);
constexpr Nanoseconds kCalibrationPeriod = std::chrono::milliseconds(1);
constexpr Nanoseconds kMaxMeasuringTime = std::chrono::milliseconds(200);
constexpr std::size_t kTicksMeasured = 9;
// A margin for what a program pays afterwards, in cold caches and predictors. docs/benchmarks.md has the measurement.
constexpr double kColdCacheMargin = 1.5;

/// Samples the calling thread in user mode while `work` runs. If that is not possible, it does not run.
void sample_self(PerfKernel& kernel, const std::function<void(RingReader&)>& work) {
  const Result<std::unique_ptr<PerfEvent>> event = kernel.open(clock_attr(kCalibrationPeriod.count()), {}, -1);
  if (!event) return;
  const Result<RingMemory> memory = (*event)->map_ring(1);
  if (!memory || !(*event)->set_enabled(true)) return;
  RingReader ring(*memory);
  work(ring);
}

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

constexpr int kTicksInSystemCalls = 40;
constexpr int kCallsTimedTogether = 256;
/// The lowest share that has been measured on any CPU, and how many ticks that is worth as a prior.
constexpr double kAssumedReturnShare = 0.3;
constexpr double kTicksOfAssumption = 4;

/// Makes system calls for the time of so many ticks, and returns the nanoseconds of one.
double time_system_calls(int ticks, const std::function<void()>& between) {
  const Nanoseconds end = read_clock(CLOCK_THREAD_CPUTIME_ID) + (ticks * kCalibrationPeriod);
  Nanoseconds quickest = Nanoseconds::max();  // since an interrupt or another thread may slow the others
  while (read_clock(CLOCK_THREAD_CPUTIME_ID) < end || quickest == Nanoseconds::max()) {
    const Nanoseconds start = monotonic_time();
    for (int made = 0; made < kCallsTimedTogether; ++made) getppid();
    quickest = std::min(quickest, monotonic_time() - start);
    between();
  }
  return static_cast<double>(std::max(quickest, Nanoseconds(1)).count()) / kCallsTimedTogether;
}

}  // namespace

Nanoseconds measure_interrupt_cost(PerfKernel& kernel) {
  std::vector<Nanoseconds> pauses;
  sample_self(kernel, [&](RingReader& ring) { pauses = time_ticks(ring); });
  if (pauses.size() < kTicksMeasured) return kAssumedCost;
  // The median, since the thread may also have been preempted at a tick.
  std::ranges::sort(pauses);
  return std::chrono::duration_cast<Nanoseconds>(pauses[kTicksMeasured / 2] * kColdCacheMargin);
}

/// The thread spends next to no time in user mode, so all the ticks that it gets there were held back.
SystemCallTimes measure_system_call(PerfKernel& kernel) {
  std::optional<SystemCallTimes> times;
  sample_self(kernel, [&](RingReader& ring) {
    int ticks = 0;
    const double whole =
        time_system_calls(kTicksInSystemCalls, [&] { ring.drain([&](ByteView /*record*/) { ++ticks; }); });
    times = {whole,
             whole * (ticks + (kTicksOfAssumption * kAssumedReturnShare)) / (kTicksInSystemCalls + kTicksOfAssumption)};
  });
  if (times) return *times;
  const double whole = time_system_calls(1, [] {});
  return {whole, whole * kAssumedReturnShare};
}

}  // namespace cfgprof
