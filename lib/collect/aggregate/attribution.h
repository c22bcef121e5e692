#pragma once

#include <map>
#include <optional>
#include <unordered_map>

#include "collect/aggregate/aggregator.h"
#include "collect/kubernetes/pod_labels.h"
#include "collect/kubernetes/pod_logs.h"
#include "collect/process/cgroup.h"
#include "collect/process/process_rules.h"

namespace cfgprof {

/// Finds the unit, container and pod of each sample, and whether the rules admit it.
///
/// Under cgroup v2 a sample states the id of its cgroup, which is right even for a process that has since ended or
/// moved. Otherwise the cgroup is read from /proc.
class Attribution {
 public:
  /// `host` is this machine's name.
  Attribution(const SystemFiles& system, ProcessRules rules, std::string host);

  Aggregator::Origin origin_of(const SampleRecord& sample, const Process& process);
  [[nodiscard]] bool has_rules() const { return !rules_.empty(); }
  /// Whether the rules admit a process, by its present cgroup and name in /proc.
  [[nodiscard]] bool admits_now(pid_t pid);

  /// Lets missing names be looked for again. Call it before each reading of the rings.
  void expire_missing_names();
  /// Expires the cached cgroups of processes. Call it about once a second.
  void next_round();
  /// Names the containers that were sampled before the kubelet had linked their logs. Call it on every batch.
  void add_late_names(Evidence& evidence);

 private:
  struct Known {
    Placement place;
    std::uint64_t searched_at = 0;  // the reading in which its names were last looked for
    std::optional<Labels> labels;   // until the next round, or until a name is found
  };

  Known& place_of_cgroup(std::uint64_t id, pid_t member);
  Known& place_of_process(pid_t pid);
  void look_for_names(Known& known);

  const SystemFiles& system_;
  ProcessRules rules_;
  CgroupPaths paths_;
  std::optional<CgroupTree> tree_;  // set if it is cgroup v2, whose ids samples state
  PodLogs logs_;
  PodLabels pod_labels_;
  std::unordered_map<std::uint64_t, Known> by_id_;
  std::unordered_map<pid_t, Known> by_pid_;          // until the next round
  std::map<std::string, Placement> awaiting_names_;  // by container id, until the batch ends
  Known unknown_;
  std::uint64_t reading_ = 1;
  std::unordered_map<std::uint64_t, std::string> listed_;  // all cgroups, if they were listed in this round
  std::uint64_t listed_at_ = 0;                            // the reading in which they were
  std::size_t visits_this_round_ = 0;
};

}  // namespace cfgprof
