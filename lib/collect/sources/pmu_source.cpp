#include <algorithm>
#include <unordered_map>
#include <utility>

#include "collect/aggregate/branch_stack.h"
#include "collect/perf/attr.h"
#include "collect/perf/pmu_event.h"
#include "collect/perf/refusal.h"
#include "collect/sources/event_meter.h"
#include "collect/sources/sample_source.h"
#include "collect/sources/stack_copier.h"

namespace cfgprof {
namespace {

// Assumed, not measured: beyond what a timer's interrupt does, this one reprograms the PMU and reads its records.
constexpr int kCostInTimerInterrupts = 2;
// Throttling ends at the next scheduler tick. If its end is reported later, the thread was not running meanwhile.
constexpr Nanoseconds kMaxThrottle = std::chrono::milliseconds(10);
// Each thread and CPU counts down by itself, so only after this many periods in all is a sample certain.
constexpr std::uint64_t kPeriodsUntilSampleIsDue = 50;

bool has_branches(const SampleRecord& sample) {
  return std::ranges::any_of(sample.branches, [](const BranchEntry& entry) { return raw(entry.from) != 0; });
}

void scale_weights(EvidenceGroup& group, double factor) {
  for (BranchRow& row : group.branches) row.tally.weight *= factor;
  for (RangeRow& row : group.ranges) row.tally.weight *= factor;
  for (TickRow& row : group.ticks) {
    if (row.tally.count != 0) row.tally.weight *= factor;  // rows of counted time are not samples
  }
  for (StackFrame& frame : group.stacks.frames) {
    if (frame.count != 0) frame.weight *= factor;
  }
}

/// Samples a hardware event, and scales the samples' weights so that they add up to the event's count.
class PmuSource final : public SampleSource {
 public:
  PmuSource(const SourceContext& context, const PmuEvent& event, StackCopier stacks, SamplingEvents events)
      : system_(context.system),
        whole_machine_(context.scope.is_whole_machine()),
        source_(event.source),
        plain_source_{SourceKind::Counter, source_.event, source_.unit},
        stacks_(std::move(stacks)),
        events_(std::move(events)),
        tick_cost_(kCostInTimerInterrupts * context.interrupt_cost),
        rate_(source_.unit),
        busy_at_start_(whole_machine_ ? system_.machine_times().total() : Nanoseconds{}) {
    source_.has_stacks = plain_source_.has_stacks = stacks_.is_on();
  }

  [[nodiscard]] const SamplingEvents& events() const override { return events_; }

  Nanoseconds on_sample(const SampleRecord& sample, Aggregator& aggregator) override {
    std::optional<SampleRecord> accepted = events_.accept(sample, aggregator);
    // A dropped sample keeps its share of the total, or its events would be attributed to other code.
    sampled_events_ += static_cast<double>(accepted ? accepted->period : sample.period);
    if (!accepted) return {};
    stacks_.complete(*accepted, aggregator);
    delivers_branches_ = delivers_branches_ || has_branches(sample);
    const bool is_useful = delivers_branches_ || source_.kind == SourceKind::Counter;
    if (is_in_kernel(sample)) {
      // Its branch records are of the user code that made the call, and the period did not count those branches.
      aggregator.add_sample(source_of_counts(), *accepted, std::nullopt);
    } else if (delivers_branches_) {
      add_branch_sample(source_, *accepted, aggregator);
    } else {
      aggregator.add_sample(plain_source_, *accepted, condition_flags_of(sample));
      if (!is_useful) ++empty_samples_;
    }
    return is_useful ? rate_.time_of(accepted->period) : Nanoseconds{};
  }

  [[nodiscard]] Source source_of_counts() const override { return delivers_branches_ ? source_ : plain_source_; }

  void on_throttle(const ThrottleRecord& record) override {
    if (record.throttled) {
      throttled_since_[record.stream_id] = record.time;
    } else if (const auto start = throttled_since_.extract(record.stream_id)) {
      throttled_ += std::clamp(Nanoseconds(record.time - start.mapped()), Nanoseconds{}, kMaxThrottle);
    }
  }

  void correct_weights(Evidence& evidence) override {
    // Threads that ended while throttled never resume.
    std::erase_if(throttled_since_, [&](const auto& entry) { return entry.second <= last_throttle_start_; });
    for (const auto& [stream, time] : throttled_since_) last_throttle_start_ = std::max(last_throttle_start_, time);

    // With no sample to scale, the events are carried over to the next batch.
    if (sampled_events_ == 0) return;
    const MeterReading now = read_meter();
    const double total = events_between(std::exchange(last_scaled_, now), now);
    const double factor = total / std::exchange(sampled_events_, 0);
    if (factor == 0) return;
    for (EvidenceGroup& group : evidence.groups) {
      if (group.source == source_ || group.source == plain_source_) scale_weights(group, factor);
    }
  }

  [[nodiscard]] bool has_too_few_events() const override {
    const std::uint64_t counted = events_.read().value;
    return empty_samples_ == 0 && counted > 0 && counted < kPeriodsUntilSampleIsDue * period_;
  }

  [[nodiscard]] std::string silence_advice() const override {
    if (empty_samples_ > 0) {
      return fmt::format(
          "{} interrupts came with empty branch records, as when a hypervisor claims them but does not pass them on. "
          "Use a bare-metal machine, or another --source",
          empty_samples_);
    }
    const EventCounts counts = events_.read();
    if (counts.time_enabled > 0 && counts.time_running == 0) {
      return "Other events hold all the counters. End other profilers, or free one: sysctl kernel.nmi_watchdog=0";
    }
    return fmt::format("The counter of {} reached {}. A hypervisor may be withholding it or its interrupts",
                       source_.event, counts.value);
  }

  [[nodiscard]] Nanoseconds tick_cost() const override { return tick_cost_ + stacks_.cost(); }
  void steer(Nanoseconds period) override {
    rate_.update(read_meter());
    period_ = rate_.period_for(stacks_.steer(period));
    events_.steer(period_);
  }

  [[nodiscard]] std::optional<int> descriptor() const override { return stacks_.descriptor(); }
  std::size_t drain() override { return stacks_.drain(); }

 private:
  [[nodiscard]] MeterReading read_meter() const {
    const EventCounts counts = events_.read();
    // An event on a whole CPU is also enabled while that is idle.
    const Nanoseconds target_cpu = whole_machine_
                                       ? std::max(system_.machine_times().total(), busy_at_start_) - busy_at_start_
                                       : Nanoseconds(counts.time_enabled);
    return {counts, target_cpu, throttled_};
  }

  const SystemFiles& system_;
  bool whole_machine_;
  Source source_;
  Source plain_source_;  // of samples without branch records
  StackCopier stacks_;
  SamplingEvents events_;
  Nanoseconds tick_cost_;
  EventRate rate_;
  std::uint64_t period_ = 0;  // in events, once steered
  Nanoseconds busy_at_start_;

  MeterReading last_scaled_;   // at the last batch that was scaled
  double sampled_events_ = 0;  // the sum of periods since then
  Nanoseconds throttled_{};
  std::unordered_map<std::uint64_t, std::uint64_t> throttled_since_;  // by stream
  std::uint64_t last_throttle_start_ = 0;                             // the latest of those times at the last batch
  bool delivers_branches_ = false;
  std::uint64_t empty_samples_ = 0;  // without branch records, before any had them
};

Result<std::unique_ptr<SampleSource>> open_source(SourceKind kind, const SourceContext& context) {
  ASSIGN_OR_RETURN(const PmuEvent event, choose_event(context.processor, kind, context.event));
  StackCopier stacks(context, StackCopier::Ticks::Hardware);
  const Nanoseconds period =
      stacks.steer(context.first_period((kCostInTimerInterrupts * context.interrupt_cost) + stacks.cost()));
  const EventPlan plan = stacks.plan_for([event](int cpu) { return event.attr(cpu); });
  Result<SamplingEvents> events =
      SamplingEvents::open(context.rings, context.scope, plan, EventRate(event.source.unit).period_for(period));
  if (!events) return Failure(explain_pmu_refusal(events.error(), context.processor, event.source));
  return std::make_unique<PmuSource>(context, event, std::move(stacks), std::move(*events));
}

SourceFactory factory_of(SourceKind kind) { return {kind, std::bind_front(open_source, kind), true}; }

}  // namespace

SourceFactory hardware_source() { return factory_of(SourceKind::Hardware); }
SourceFactory counter_source() { return factory_of(SourceKind::Counter); }

}  // namespace cfgprof
