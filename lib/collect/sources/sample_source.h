#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "base/time.h"
#include "collect/aggregate/aggregator.h"
#include "collect/aggregate/trace_rows.h"
#include "collect/perf/processor.h"
#include "collect/sources/sampling_events.h"

namespace cfgprof {

/// With jitter, the shortest period still gives under 1,000 ticks a second.
constexpr Nanoseconds kMinSamplingPeriod = std::chrono::microseconds(1120);
constexpr Nanoseconds kMaxSamplingPeriod = std::chrono::seconds(10);

/// Interface of one way of sampling, attached to its targets for as long as it exists. Processes and their mappings are
/// tracked elsewhere, so one source can take over from another. It gets its samples in time order, each while the
/// process table is as it was at that sample.
class SampleSource {
 public:
  virtual ~SampleSource() = default;

  [[nodiscard]] virtual const SamplingEvents& events() const = 0;
  /// Adds a sample to the aggregator, or counts it as dropped. Returns the CPU time that it stands for, or zero if the
  /// sample is no proof that the source works.
  virtual Nanoseconds on_sample(const SampleRecord& sample, Aggregator& aggregator) = 0;

  /// The present estimate of the CPU time that one tick costs the target.
  [[nodiscard]] virtual Nanoseconds tick_cost() const = 0;
  /// Lets a source with ticks of several costs choose their mix, which changes `tick_cost`. Called before `steer`.
  virtual void balance_ticks() {}

  /// Sets the CPU time wanted between ticks. Called about once a second.
  virtual void steer(Nanoseconds period) = 0;

  /// The source under which to store time that was counted and not sampled.
  [[nodiscard]] virtual Source source_of_counts() const = 0;
  virtual void on_throttle(const ThrottleRecord& /*record*/) {}
  /// May correct the weights of its own rows in a batch that is complete.
  virtual void correct_weights(Evidence& /*evidence*/) {}
  /// Whether the targets have caused too few events for a sample to be due, so that having none is no failure.
  [[nodiscard]] virtual bool has_too_few_events() const { return false; }
  /// Says why the source may have delivered nothing, and what would help.
  [[nodiscard]] virtual std::string silence_advice() const { return "A sandbox may withhold samples"; }

  // The rest is for a source with a buffer of its own.

  /// Wakes the collector when readable.
  [[nodiscard]] virtual std::optional<int> descriptor() const { return std::nullopt; }
  /// Empties the buffer, and keeps what it held until the matching samples arrive. Returns the size of that.
  virtual std::size_t drain() { return 0; }
};

/// What a source needs in order to open. Everything that it refers to outlives the source.
struct SourceContext {
  const SystemFiles& system;
  const Processor& processor;
  const Scope& scope;
  const CpuRings& rings;
  Nanoseconds interrupt_cost;
  /// Gives the period to start with, for a source whose ticks have this cost.
  std::function<Nanoseconds(Nanoseconds tick_cost)> first_period;
  std::string event;                      // as in `CollectOptions`
  std::optional<Nanoseconds> tick_limit;  // likewise
  /// Set if there are rules: whether they admit a process as it is at this moment.
  std::function<bool(pid_t)> admits;
  bool wants_stacks = false;
  /// As in Governor. If it is unset, any cost is affordable.
  std::function<Nanoseconds()> affordable_tick_cost{};
};

struct SourceFactory {
  SourceKind kind;
  /// An error says why the source cannot work here, and what would help.
  std::function<Result<std::unique_ptr<SampleSource>>(const SourceContext&)> open;
  /// Set for a source that often opens where it cannot deliver. It is first tried on the collector itself.
  bool needs_trial = false;
};

using TraceObserver = std::function<void(const Trace&, const TraceFacts&, const Process&)>;

/// The hardware source: samples taken branches, each sample with the CPU's record of the last few (LBR, BRS or BRBE).
SourceFactory hardware_source();
/// The counter source: samples retired branches with the condition flags, for a PMU that has no branch records.
SourceFactory counter_source();
/// The look-ahead source: a timer whose ticks also compute the branches that the thread is about to take.
/// `observer` is for fitting the weights: it sees each trace that is weighed.
SourceFactory lookahead_source(TraceObserver observer = {});
/// The timer source: samples the instruction address and the condition flags on a clock that runs while the target
/// does.
SourceFactory timer_source();

}  // namespace cfgprof
