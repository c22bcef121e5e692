#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "base/files/file.h"
#include "collect/perf/kernel.h"
#include "collect/process/cgroup.h"
#include "collect/process/system_files.h"

namespace cfgprof {

/// What is sampled: some processes with all that they start from now on, some cgroups, or else the whole machine.
class Scope {
 public:
  static Result<Scope> of(const SystemFiles& system, const std::vector<pid_t>& pids,
                          const std::vector<std::string>& cgroups, MissingCgroup missing = MissingCgroup::Refuse);

  /// Calls `attach` for each thread, cgroup or machine that needs an event. Threads that end meanwhile, and descendants
  /// that have become another user's, are skipped. A thread that starts meanwhile is never missed, but may also inherit
  /// its parent's event.
  Result<> for_each_target(const std::function<Result<>(EventTarget)>& attach) const;

  [[nodiscard]] bool is_whole_machine() const { return whole_machine_; }
  /// Whether some events are attached to threads, and not to a cgroup or the machine.
  [[nodiscard]] bool samples_by_thread() const { return !named_.empty() && temporary_cgroups_.empty(); }
  /// Whether the user named processes and no cgroup.
  [[nodiscard]] bool names_only_processes() const {
    return !named_.empty() && (cgroups_.empty() || !samples_by_thread());
  }
  /// Moves the processes into temporary cgroups that hold nothing else, for as long as the scope lasts. Events that are
  /// opened from then on watch those cgroups. `accepts` may refuse a cgroup. Nothing changes on failure.
  Result<> move_into_cgroups(const std::function<Result<>(EventTarget)>& accepts);
  [[nodiscard]] bool follows(pid_t pid) const { return followed_.contains(pid); }
  /// The processes known to be in it, except that those of the whole machine are not listed.
  [[nodiscard]] std::vector<pid_t> members() const;

  /// The CPU time of its cgroups or of the whole machine, as a running total.
  [[nodiscard]] CpuTimes times_of_cgroups() const;

  /// Whether its events miss what they should watch: a cgroup that has been made anew under its name, as when its
  /// service restarts, or a process that has been moved out of its temporary cgroup.
  [[nodiscard]] bool is_outdated() const;
  /// Brings an outdated scope up to date. If a process has left its temporary cgroup, all are sampled by thread again.
  void renew();

  void follow(pid_t pid) { followed_.insert(pid); }
  void unfollow(pid_t pid) { followed_.erase(pid); }

 private:
  struct Cgroup {
    std::string folder;
    std::shared_ptr<const FileDescriptor> handle;  // null until the cgroup has existed

    Result<> open();
    /// Whether `handle` is still the cgroup at `folder`.
    [[nodiscard]] bool is_current() const;
  };

  explicit Scope(const SystemFiles& system) : system_(&system) {}
  Result<> add_cgroups(const std::vector<std::string>& names, MissingCgroup missing);
  [[nodiscard]] bool has_escaped_process() const;
  /// Visits the followed processes and their descendants, but for those that are older than the scope.
  Result<> for_each_process(const std::function<Result<>(pid_t)>& visit) const;
  Result<> attach_threads(pid_t pid, const std::function<Result<>(EventTarget)>& attach) const;

  const SystemFiles* system_;
  bool whole_machine_ = false;
  std::vector<Cgroup> cgroups_;
  std::map<std::string, std::shared_ptr<const TransientCgroup>> temporary_cgroups_;  // by parent folder
  bool had_escaped_process_ = false;
  std::set<pid_t> named_;
  std::set<pid_t> followed_;          // the named processes and their descendants, while they live
  std::set<pid_t> earlier_children_;  // started before sampling began, and so not in the scope
};

}  // namespace cfgprof
