#include "collect/session/rate_controller.h"

#include "base/log.h"
#include "collect/perf/attr.h"
#include "collect/sources/calibration.h"

namespace cfgprof {

Result<> RateController::open_source(const Host& host, const CollectOptions& options, bool wants_stacks,
                                     std::function<bool(pid_t)> admits) {
  SourceContext context{
      .system = host.system,
      .processor = host.processor,
      .scope = scope_,
      .rings = rings_,
      .interrupt_cost = host.interrupt_cost ? *host.interrupt_cost : measure_interrupt_cost(host.kernel),
      .first_period = [this](Nanoseconds tick_cost) { return governor_.period(tick_cost); },
      .event = options.event,
      .tick_limit = options.tick_limit,
      .admits = std::move(admits),
      .wants_stacks = wants_stacks,
      .affordable_tick_cost = [this] { return governor_.affordable_tick_cost(); }};
  log_debug("an interrupt costs {} ns", context.interrupt_cost.count());
  chain_ = std::make_unique<SourceChain>(std::move(context));
  return chain_->open(host.sources, options.source);
}

Nanoseconds RateController::charge(const Usage& usage) {
  charged_period_ = period();
  return governor_.account(usage, source().tick_cost());
}

void RateController::steer(const Usage& usage) {
  if (short_threads_lose_time(usage)) sample_by_cgroup();
  source().balance_ticks();
  source().steer(period());
}

/// Whether many threads have ended lately, and samples fall short of the CPU time by over a tenth.
bool RateController::short_threads_lose_time(const Usage& usage) {
  constexpr std::uint64_t kMinEndedThreads = 8;
  constexpr int kMaxRecentPeriods = 100;
  // Without the privilege to sample kernel mode, a cgroup cannot be sampled, and missing samples prove nothing.
  if (tried_cgroup_ || !scope_.samples_by_thread() || !scope_.names_only_processes() || !rings_.samples_kernel())
    return false;
  recent_.target_cpu += usage.target_cpu;
  recent_.sampled_cpu += usage.sampled_cpu;
  recent_.lost_countdowns += usage.lost_countdowns;
  const Nanoseconds tolerated = (recent_.target_cpu / 10) + (2 * charged_period_);
  if (recent_.lost_countdowns >= kMinEndedThreads && recent_.target_cpu - recent_.sampled_cpu > tolerated) return true;
  if (recent_.target_cpu > kMaxRecentPeriods * charged_period_) recent_ = {};
  return false;
}

/// Each new thread starts a full period of its own. A cgroup's countdown runs on from thread to thread, and unlike a
/// whole CPU's it interrupts no other process. Moving a process changes it, so this is done only once it proves needed.
void RateController::sample_by_cgroup() {
  tried_cgroup_ = true;
  const Result<> moved = scope_.move_into_cgroups([this](EventTarget cgroup) -> Result<> {
    RETURN_IF_ERROR(rings_.open_event(idle_attr(), cgroup, rings_.cpus().front()));
    return {};
  });
  if (moved) {
    governor_.expect_no_lost_countdowns();
  } else {
    log_warning("threads end too soon to be sampled, and their time is counted as [unsampled]: " +
                moved.error().message);
  }
}

}  // namespace cfgprof
