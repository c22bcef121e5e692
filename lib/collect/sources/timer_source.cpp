#include "base/log.h"
#include "collect/lookahead/kernel_safety.h"
#include "collect/perf/attr.h"
#include "collect/sources/sample_source.h"
#include "collect/sources/stack_copier.h"

namespace cfgprof {
namespace {

class TimerSource final : public SampleSource {
 public:
  TimerSource(StackCopier stacks, SamplingEvents events, Nanoseconds interrupt_cost)
      : stacks_(std::move(stacks)), events_(std::move(events)), interrupt_cost_(interrupt_cost) {}

  [[nodiscard]] const SamplingEvents& events() const override { return events_; }
  [[nodiscard]] Source source_of_counts() const override { return source_; }

  Nanoseconds on_sample(const SampleRecord& sample, Aggregator& aggregator) override {
    std::optional<SampleRecord> accepted = events_.accept(sample, aggregator);
    if (!accepted) return {};
    stacks_.complete(*accepted, aggregator);
    aggregator.add_sample(source_, *accepted, condition_flags_of(sample));
    return Nanoseconds(accepted->period);
  }

  [[nodiscard]] Nanoseconds tick_cost() const override { return interrupt_cost_ + stacks_.cost(); }
  void steer(Nanoseconds period) override { events_.steer(stacks_.steer(period).count()); }

  [[nodiscard]] std::optional<int> descriptor() const override { return stacks_.descriptor(); }
  std::size_t drain() override { return stacks_.drain(); }

 private:
  StackCopier stacks_;
  Source source_{
      .kind = SourceKind::Timer, .event = "cpu-clock", .unit = PeriodUnit::Time, .has_stacks = stacks_.is_on()};
  SamplingEvents events_;
  Nanoseconds interrupt_cost_;
};

Result<std::unique_ptr<SampleSource>> open_timer(const SourceContext& context) {
  if (const Result<> safe = check_kernel_has_safe_clocks(KernelBuild::running()); !safe) {
    log_warning("sampling can crash this machine: " + safe.error().message);
  }
  StackCopier stacks(context, StackCopier::Ticks::Timer);
  const Nanoseconds period = stacks.steer(context.first_period(context.interrupt_cost + stacks.cost()));
  const EventPlan plan = stacks.plan_for([](int /*cpu*/) { return clock_attr(0); });
  ASSIGN_OR_RETURN(SamplingEvents events, SamplingEvents::open(context.rings, context.scope, plan, period.count()));
  return std::make_unique<TimerSource>(std::move(stacks), std::move(events), context.interrupt_cost);
}

}  // namespace

SourceFactory timer_source() { return {SourceKind::Timer, open_timer}; }

}  // namespace cfgprof
