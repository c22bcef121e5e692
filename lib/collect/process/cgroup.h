#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "base/files/file.h"
#include "collect/process/cgroup_paths.h"
#include "collect/process/system_files.h"

namespace cfgprof {

/// Whether a cgroup that does not exist yet is an error, or is sampled once it appears.
enum class MissingCgroup : std::uint8_t { Refuse, Await };

/// The mounted cgroup hierarchy that has the perf_event controller: its own under cgroup v1, else the unified one.
class CgroupTree {
 public:
  static Result<CgroupTree> find(const SystemFiles& system);

  /// The folder of a cgroup, given as that folder or as /proc/PID/cgroup names it.
  [[nodiscard]] Result<std::string> resolve(const std::string& cgroup,
                                            MissingCgroup missing = MissingCgroup::Refuse) const;
  /// The folder of the calling process's cgroup.
  [[nodiscard]] const std::string& own() const { return own_; }
  /// The folder of a process's cgroup. Empty if the process has ended, or if its cgroup is not below what is mounted.
  [[nodiscard]] std::string folder_of(const SystemFiles& system, pid_t pid) const;
  /// Whether this is the machine's top cgroup, which also holds the idle threads. A container's top one is not.
  [[nodiscard]] bool holds_everything(const std::string& folder) const;

  [[nodiscard]] bool is_unified() const { return hierarchy_.is_unified(); }
  /// The id that samples carry for a cgroup, which is named as by CgroupPaths. Zero if there is no such cgroup.
  [[nodiscard]] std::uint64_t id_of(const std::string& cgroup) const;
  /// Every cgroup, by its id.
  [[nodiscard]] std::unordered_map<std::uint64_t, std::string> list() const;

 private:
  explicit CgroupTree(CgroupHierarchy hierarchy) : hierarchy_(std::move(hierarchy)) {}

  CgroupHierarchy hierarchy_;
  std::string own_;
};

/// The processes in a cgroup and in all below it.
std::vector<pid_t> cgroup_members(const std::string& folder);

/// The CPU time of all that has run in a cgroup and below it. Zero under cgroup v1.
CpuTimes cgroup_times(const std::string& folder);

/// Fails if moving a process from this cgroup into a new one below it would change its scheduling or hide its limits.
Result<> check_can_nest_in(const std::string& folder);

/// A temporary cgroup for the sampled processes, below the one that they come from so that its limits still apply.
class TransientCgroup {
 public:
  /// Makes one below `parent`, and removes those that killed runs left there.
  static Result<TransientCgroup> create(const SystemFiles& system, const std::string& parent);
  /// If `folder` is one that a killed run left behind, moves its processes to the cgroup above and removes it.
  static void remove_if_abandoned(const SystemFiles& system, const std::string& folder);

  TransientCgroup(TransientCgroup&&) noexcept = default;
  /// Moves any remaining processes back to the cgroup above.
  ~TransientCgroup();

  [[nodiscard]] const std::string& folder() const { return folder_; }
  [[nodiscard]] Result<> admit(pid_t pid) const;

 private:
  TransientCgroup(std::string folder, FileDescriptor lock) : folder_(std::move(folder)), lock_(std::move(lock)) {}

  std::string folder_;
  FileDescriptor lock_;  // tells other runs, in any pid namespace, that it is in use
};

}  // namespace cfgprof
