#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "base/time.h"
#include "collect/aggregate/aggregator.h"
#include "collect/perf/processor.h"
#include "collect/sources/sampling_events.h"

namespace cfgprof {

/// With jitter, the shortest period still gives under 1,000 ticks a second.
constexpr Nanoseconds kMinSamplingPeriod = std::chrono::microseconds(1120);
constexpr Nanoseconds kMaxSamplingPeriod = std::chrono::seconds(10);

/// One way of sampling, attached to its targets for as long as it exists. Processes and their mappings are tracked
/// apart from it, so one source can take over from another. The collector hands it its records in time order, when the
/// process table stands as it did at the sample.
class SampleSource {
 public:
  SampleSource() = default;
  SampleSource(const SampleSource&) = delete;
  SampleSource& operator=(const SampleSource&) = delete;
  virtual ~SampleSource() = default;

  [[nodiscard]] virtual const SamplingEvents& events() const = 0;
  /// Keeps or drops a sample. Returns the CPU time that it stands for, or zero if it does not show that the source
  /// works.
  virtual Nanoseconds on_sample(const SampleRecord& sample, Aggregator& aggregator) = 0;

  /// What one tick takes from the target, as best known now.
  [[nodiscard]] virtual Nanoseconds tick_cost() const = 0;
  /// The CPU time wanted between ticks. Called about once a second.
  virtual void steer(Nanoseconds period) = 0;

  /// What time that was counted, and not sampled, is stored under.
  [[nodiscard]] virtual Source source_of_counts() const = 0;
  virtual void on_throttle(const ThrottleRecord& /*record*/) {}
  /// May correct the weights of its own rows in a batch that is complete.
  virtual void correct_weights(Evidence& /*evidence*/) {}
  /// Whether it can tell that the targets have done too little of what it counts for a sample to be due.
  [[nodiscard]] virtual bool has_cause_for_silence() const { return false; }
  /// Why it may have delivered nothing, and what would help.
  [[nodiscard]] virtual std::string silence_advice() const { return "A sandbox may withhold samples"; }

  // The rest is for a source with a buffer of its own.

  /// Wakes the collector when readable.
  [[nodiscard]] virtual std::optional<int> descriptor() const { return std::nullopt; }
  /// Empties the buffer. What it held waits for its samples.
  virtual void drain() {}
};

/// All of it outlives the source.
struct SourceContext {
  const SystemFiles& system;
  const Processor& processor;
  const Scope& scope;
  const CpuRings& rings;
  Nanoseconds interrupt_cost;
  /// The period to start with, for a source whose ticks cost so much.
  std::function<Nanoseconds(Nanoseconds tick_cost)> first_period;
  std::string event;                      // as in `CollectOptions`
  std::optional<Nanoseconds> tick_limit;  // likewise
  /// Set if there are rules: whether they admit a process as it is at this moment.
  std::function<bool(pid_t)> admits;
};

struct SourceFactory {
  SourceKind kind;
  /// An error says why the source cannot work here, and what would help.
  std::function<Result<std::unique_ptr<SampleSource>>(const SourceContext&)> open;
  /// For one that often opens where it cannot deliver. It must then sample the collector before any target.
  bool needs_trial = false;
};

}  // namespace cfgprof
