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

  /// Calls `attach` for each place that needs an event. Threads that end meanwhile, and descendants that have become
  /// another user's, are passed over. A thread born meanwhile is never missed, but may also inherit its parent's event.
  Result<> for_each_target(const std::function<Result<>(EventTarget)>& attach) const;

  [[nodiscard]] bool is_whole_machine() const { return whole_machine_; }
  /// Whether there are events that follow threads.
  [[nodiscard]] bool has_processes() const { return !named_.empty() && gathered_in_.empty(); }
  [[nodiscard]] bool names_only_processes() const { return !named_.empty() && (cgroups_.empty() || !has_processes()); }
  /// Moves the processes into cgroups that hold nothing else, if `accepts` those, for as long as the scope lasts.
  /// Events that are opened from then on watch the cgroups. Nothing changes if it fails.
  Result<> gather(const std::function<Result<>(EventTarget)>& accepts);
  [[nodiscard]] bool follows(pid_t pid) const { return followed_.contains(pid); }
  /// The processes known to be in it, except that those of the whole machine are not listed.
  [[nodiscard]] std::vector<pid_t> members() const;

  /// Of its cgroups or the whole machine, as a running total.
  [[nodiscard]] CpuTimes times_of_cgroups() const;

  /// Whether its events miss what they should watch: a cgroup that has been made anew under its name, as when its
  /// service restarts, or a gathered process that has been moved elsewhere.
  [[nodiscard]] bool is_outdated() const;
  /// For the events that are opened next. Gathered processes of which one has left are followed thread by thread again.
  void renew();

  void follow(pid_t pid) { followed_.insert(pid); }
  void unfollow(pid_t pid) { followed_.erase(pid); }

 private:
  struct Cgroup {
    std::string folder;
    std::shared_ptr<const FileDescriptor> handle;  // null until there has been such a cgroup

    Result<> open();
    /// Whether `handle` is what `folder` leads to.
    [[nodiscard]] bool is_current() const;
  };

  explicit Scope(const SystemFiles& system) : system_(&system) {}
  Result<> add_cgroups(const std::vector<std::string>& names, MissingCgroup missing);
  [[nodiscard]] bool has_strays() const;
  /// Visits the followed processes and their descendants, but for those that are older than the scope.
  Result<> for_each_process(const std::function<Result<>(pid_t)>& visit) const;
  Result<> attach_threads(pid_t pid, const std::function<Result<>(EventTarget)>& attach) const;

  const SystemFiles* system_;
  bool whole_machine_ = false;
  std::vector<Cgroup> cgroups_;
  std::map<std::string, std::shared_ptr<const TransientCgroup>> gathered_in_;  // by the cgroup above
  bool had_strays_ = false;
  std::set<pid_t> named_;
  std::set<pid_t> followed_;          // the named processes and their descendants, while they live
  std::set<pid_t> earlier_children_;  // born before sampling began, and so not part of it
};

}  // namespace cfgprof
