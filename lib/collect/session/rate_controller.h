#pragma once

#include <functional>

#include "collect/options.h"
#include "collect/session/governor.h"
#include "collect/session/host.h"
#include "collect/sources/source_chain.h"

namespace cfgprof {

/// Keeps samples coming at the rate that the budget allows. It runs the sample source at the governor's period, samples
/// by cgroup when threads are too short to reach a tick, and replaces a source that delivers nothing.
class RateController {
 public:
  RateController(const Governor& governor, Scope& scope, const CpuRings& rings)
      : governor_(governor), scope_(scope), rings_(rings) {}
  RateController(const RateController&) = delete;
  RateController& operator=(const RateController&) = delete;

  /// Opens the best source that works. Call it before all that follows. `admits` is as in `SourceContext`.
  Result<> open_source(const Host& host, const CollectOptions& options, bool wants_stacks,
                       std::function<bool(pid_t)> admits);

  [[nodiscard]] SourceChain& chain() const { return *chain_; }
  [[nodiscard]] SampleSource& source() const { return chain_->source(); }
  [[nodiscard]] const Governor& governor() const { return governor_; }
  /// The CPU time wanted between ticks.
  [[nodiscard]] Nanoseconds period() const { return governor_.period(source().tick_cost()); }
  /// Whether the cost of so many more samples would use up the head start, so that `charge` should not wait.
  [[nodiscard]] bool would_end_head_start(std::uint64_t samples) const {
    return governor_.would_end_head_start(source().tick_cost() * static_cast<std::int64_t>(samples));
  }
  /// Charges the usage to the budget, and returns the CPU time that collection added.
  Nanoseconds charge(const Usage& usage);
  /// Gives the source its new period, after `charge` of the same usage.
  void steer(const Usage& usage);
  /// As in SourceChain, for the usage that was last charged.
  bool is_silent(Nanoseconds cpu, std::uint64_t samples) { return chain_->is_silent(cpu, samples, charged_period_); }

 private:
  bool short_threads_lose_time(const Usage& usage);
  void sample_by_cgroup();

  Governor governor_;
  Scope& scope_;
  const CpuRings& rings_;
  std::unique_ptr<SourceChain> chain_;
  Nanoseconds charged_period_{};  // in force during the usage that was last charged
  Usage recent_;                  // in which to look for short threads
  bool tried_cgroup_ = false;
};

}  // namespace cfgprof
