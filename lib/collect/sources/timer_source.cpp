#include "base/log.h"
#include "collect/lookahead/kernel_safety.h"
#include "collect/perf/attr.h"
#include "collect/sources/sample_source.h"

namespace cfgprof {
namespace {

class TimerSource final : public SampleSource {
 public:
  TimerSource(SamplingEvents events, Nanoseconds tick_cost) : events_(std::move(events)), tick_cost_(tick_cost) {}

  [[nodiscard]] const SamplingEvents& events() const override { return events_; }
  [[nodiscard]] Source source_of_counts() const override { return source_; }

  Nanoseconds on_sample(const SampleRecord& sample, Aggregator& aggregator) override {
    const std::optional<SampleRecord> accepted = events_.accept(sample, aggregator);
    if (!accepted) return {};
    aggregator.add_sample(source_, *accepted, condition_flags_of(sample));
    return Nanoseconds(accepted->period);
  }

  [[nodiscard]] Nanoseconds tick_cost() const override { return tick_cost_; }
  void steer(Nanoseconds period) override { events_.steer(period.count()); }

 private:
  Source source_{.kind = SourceKind::Timer, .event = "cpu-clock", .unit = PeriodUnit::Time};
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
