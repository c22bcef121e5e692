#pragma once

#include <optional>
#include <unordered_map>

#include "collect/aggregate/aggregator.h"
#include "collect/process/cgroup.h"
#include "collect/process/process_rules.h"

namespace cfgprof {

/// Finds the unit, container and pod of each sample, and whether the rules admit it.
///
/// Under cgroup v2 a sample states the id of its cgroup, which is right even for a process that has since ended or
/// moved. Otherwise the cgroup is read from /proc.
class Attribution {
 public:
  Attribution(const SystemFiles& system, ProcessRules rules);

  Aggregator::Origin origin_of(const SampleRecord& sample, const Process& process);
  [[nodiscard]] bool has_rules() const { return !rules_.empty(); }
  /// Whether the rules admit a process, by its present cgroup and name in /proc.
  [[nodiscard]] bool admits_now(pid_t pid) const;
  /// Expires the cached cgroups of processes. Call it about once a second.
  void next_round();

 private:
  const Placement& place_of_cgroup(std::uint64_t id, pid_t member);
  const Placement& place_of_process(pid_t pid);

  const SystemFiles& system_;
  ProcessRules rules_;
  std::optional<CgroupTree> tree_;  // set if it is cgroup v2, whose ids samples state
  std::unordered_map<std::uint64_t, Placement> by_id_;
  std::unordered_map<pid_t, Placement> by_pid_;  // until the next round
  Placement unknown_;
  bool searched_this_round_ = false;
};

}  // namespace cfgprof
