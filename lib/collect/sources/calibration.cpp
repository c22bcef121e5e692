#include "collect/sources/calibration.h"

#include <unistd.h>

#include <algorithm>
#include <functional>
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

/// Samples the calling thread in user mode while `work` runs. If that is not possible, it does not run.
void sample_self(PerfKernel& kernel, const std::function<void(RingReader&)>& work) {
  perf_event_attr attr = clock_attr(kCalibrationPeriod.count());
  attr.exclude_kernel = 1;
  const Result<std::unique_ptr<PerfEvent>> event = kernel.open(attr, {}, -1);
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

constexpr std::size_t kMeasurementsKept = 32;
/// The fastest trial counts, since an interrupt or a cold cache may slow the others.
constexpr int kSpeedTrials = 3;
constexpr std::uint64_t kInstructions = 40'000;
constexpr std::uint64_t kSystemCalls = 8;

constexpr int kTicksInSystemCalls = 40;
constexpr std::uint64_t kCallsBetweenReadings = 512;
/// A share that is too low does less harm than one that is too high, since it only bounds an estimate from below.
constexpr double kAssumedReturnShare = 0.3;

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
  std::vector<Nanoseconds> pauses;
  sample_self(kernel, [&](RingReader& ring) { pauses = time_ticks(ring); });
  if (pauses.size() < kTicksMeasured) return kAssumedCost;
  // The median, since the thread may also have been preempted at a tick.
  std::ranges::sort(pauses);
  return std::chrono::duration_cast<Nanoseconds>(pauses[kTicksMeasured / 2] * kColdCacheMargin);
}

/// The thread spends next to no time in user mode, so all the ticks that it gets there were held back.
double measure_return_share(PerfKernel& kernel) {
  double share = kAssumedReturnShare;
  sample_self(kernel, [&](RingReader& ring) {
    const Nanoseconds end = read_clock(CLOCK_THREAD_CPUTIME_ID) + (kTicksInSystemCalls * kCalibrationPeriod);
    int ticks = 0;
    while (read_clock(CLOCK_THREAD_CPUTIME_ID) < end) {
      make_system_calls(kCallsBetweenReadings);
      ring.drain([&](ByteView /*record*/) { ++ticks; });
    }
    share = (ticks + kAssumedReturnShare) / (kTicksInSystemCalls + 1);
  });
  return share;
}

void SpeedMeter::measure() {
  recent_.push_back({.instruction = time_each(run_simple_instructions, kInstructions),
                     .system_call = time_each(make_system_calls, kSystemCalls)});
  if (recent_.size() > kMeasurementsKept) recent_.pop_front();
  // The lower quartile, since a virtual CPU that has just woken often runs at half speed, as a busy one does not.
  for (double MachineSpeed::* const figure : {&MachineSpeed::instruction, &MachineSpeed::system_call}) {
    std::deque<MachineSpeed> sorted = recent_;
    std::ranges::sort(sorted, {}, figure);
    speed_.*figure = sorted[(sorted.size() - 1) / 4].*figure;
  }
  speed_.return_window = return_share_ * speed_.system_call;
}

}  // namespace cfgprof
