#include "collect/sources/stack_copier.h"

#include <algorithm>

#include "base/log.h"
#include "collect/perf/attr.h"

namespace cfgprof {
namespace {

/// Every sample takes this much of its ring, however shallow its stack is.
constexpr std::size_t kMaxEventStackBytes = 32 << 10;
constexpr std::size_t kMinSamplesInRing = 8;
/// The collector is woken when a ring is half full, and on a busy machine it may then wait this long for a CPU.
constexpr Nanoseconds kTimeToFillRestOfRing = std::chrono::milliseconds(70);
/// For a stack of that size whose pages are in the cache.
constexpr Nanoseconds kEventCopyCost = std::chrono::microseconds(4);

}  // namespace

StackCopier::StackCopier(const SourceContext& context, Ticks ticks) {
  if (!context.wants_stacks) return;
  const bool is_hardware = ticks == Ticks::Hardware;
  if (context.admits || is_hardware) {
    auto program =
        TickProgram::load({.traces = false, .copies_stacks = true, .runs_in_nmi = is_hardware}, context.admits);
    if (program) {
      program_ = std::move(*program);
    } else if (context.admits) {
      log_warning("there will be no call stacks, since only a BPF program can leave excluded processes uncopied: " +
                  program.error().message);
    }
    if (program_ || context.admits) return;
  }
  const std::size_t ring = context.rings.ring_bytes();
  copied_bytes_ = static_cast<std::uint32_t>(std::min(kMaxEventStackBytes, ring / kMinSamplesInRing));
  min_period_ = kTimeToFillRestOfRing / static_cast<std::int64_t>(ring / 2 / copied_bytes_);
}

EventPlan StackCopier::plan_for(std::function<perf_event_attr(int cpu)> attr) const {
  if (!is_on()) return {.attr = std::move(attr)};
  EventPlan plan{
      .attr = [attr = std::move(attr), bytes = copied_bytes_](int cpu) { return with_stacks(attr(cpu), bytes); }};
  if (program_) plan.prepare = [&tracer = program_->tracer()](PerfEvent& event) { return tracer.attach_to(event); };
  return plan;
}

Nanoseconds StackCopier::cost() const {
  if (program_) return program_->copy_cost();
  return is_on() ? kEventCopyCost : Nanoseconds{};
}

Nanoseconds StackCopier::steer(Nanoseconds wanted) {
  if (program_) program_->next_round();
  return std::max(wanted, min_period_);
}

}  // namespace cfgprof
