#include "collect/sources/timer_source.h"

#include "base/log.h"
#include "collect/lookahead/kernel_safety.h"
#include "collect/perf/attr.h"
#include "collect/sources/sampling_events.h"

namespace cfgprof {
namespace {

class TimerSource final : public SampleSource {
 public:
  TimerSource(SamplingEvents events, Nanoseconds tick_cost) : events_(std::move(events)), tick_cost_(tick_cost) {}

  [[nodiscard]] const RecordLayout& layout() const override { return layout_; }
  [[nodiscard]] Source source_of_counts() const override { return source_; }

  Nanoseconds on_sample(const SampleRecord& sample, Aggregator& aggregator) override {
    const std::optional<std::uint64_t> period = events_.accept(sample);
    if (!period) {
      aggregator.drop(DropReason::Duplicate);
      return {};
    }
    SampleRecord weighed = sample;
    weighed.period = *period;
    aggregator.add_sample(source_, weighed, condition_flags_of(sample));
    return Nanoseconds(*period);
  }

  [[nodiscard]] Nanoseconds tick_cost() const override { return tick_cost_; }
  void steer(Nanoseconds period) override { events_.steer(period.count()); }
  void stop() override { events_.stop(); }
  [[nodiscard]] std::optional<std::uint64_t> lost() const override { return events_.read().lost; }

 private:
  Source source_{.kind = SourceKind::Timer, .event = "cpu-clock", .unit = PeriodUnit::Time};
  RecordLayout layout_ = RecordLayout::of(clock_attr(0));
  SamplingEvents events_;
  Nanoseconds tick_cost_;
};

Result<std::unique_ptr<SampleSource>> open_timer(const SourceContext& context) {
  if (const Result<> safe = check_running_kernel_has_safe_clocks(); !safe) {
    log_warning("sampling can crash this machine: " + safe.error().message);
  }
  const Nanoseconds period = context.first_period(context.interrupt_cost);
  const EventPlan plan{.attr = [](int /*cpu*/) { return clock_attr(0); }};
  ASSIGN_OR_RETURN(SamplingEvents events, SamplingEvents::open(context.rings, context.scope, plan, period.count()));
  return std::make_unique<TimerSource>(std::move(events), context.interrupt_cost);
}

}  // namespace

SourceFactory timer_source() { return {SourceKind::Timer, open_timer}; }

}  // namespace cfgprof
