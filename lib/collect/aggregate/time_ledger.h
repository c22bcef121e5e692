#pragma once

#include <sys/types.h>

#include <functional>
#include <map>
#include <vector>

#include "collect/aggregate/aggregator.h"
#include "collect/process/system_files.h"

namespace cfgprof {

/// Counts the CPU time that samples of a few processes miss: time in the kernel, where that may not be sampled, and
/// the time of threads that end before their first tick.
///
/// The time of a process that is still there comes from /proc. What the targets used beyond that belongs to those that
/// have ended since, and is shared among them by what is known of each.
class TimeLedger {
 public:
  using Owner = Aggregator::Owner;

  /// Time of one owner that no sample stands for.
  struct Missed {
    Owner owner;
    Nanoseconds kernel{};
    Nanoseconds unsampled{};
  };

  TimeLedger(const SystemFiles& system, bool kernel_is_sampled, std::function<Owner(pid_t)> owner_of)
      : system_(system), kernel_is_sampled_(kernel_is_sampled), owner_of_(std::move(owner_of)) {}

  /// Adds a process that was running before sampling began. Its earlier time does not count.
  void add_running(pid_t pid);
  void on_fork(pid_t pid, pid_t parent);
  void on_sample(pid_t pid, Nanoseconds time);
  /// Call it while the process is still known, since it may be gone at the next `update`.
  void on_exit(pid_t pid);
  /// `used` is the CPU time of all targets since the last call.
  void update(Nanoseconds used, Nanoseconds period);
  /// Returns the time that samples have certainly missed since the last call. A shortfall of samples is carried over
  /// while chance could explain it, or while the samples of the last update may still be in the rings.
  std::vector<Missed> take(Nanoseconds period, bool all_samples_are_in);
  /// The time so far of the processes that the rules do not exclude.
  [[nodiscard]] const CpuTimes& included() const { return included_; }
  /// The share of all time so far that was spent in user mode.
  [[nodiscard]] double user_share() const;

 private:
  struct Member {
    Owner owner;
    ProcessStat seen;           // as last read from /proc
    Nanoseconds last_kernel{};  // its kernel time between the last two updates
    // Since the last update.
    Nanoseconds sampled{};
    std::int64_t ended_threads = 0;
    bool ended = false;
  };
  /// The counted and the sampled time of one owner.
  struct Account {
    Nanoseconds new_kernel{};  // since the last `take`
    // Since the difference between samples and counts was last reported or discarded.
    CpuTimes counted;
    Nanoseconds sampled{};
    Nanoseconds expected_earlier{};  // as of the update before the last, so all its samples have arrived
  };

  /// The time that samples should stand for.
  [[nodiscard]] Nanoseconds expected_time(const Account& account) const;
  /// Returns the times that show how ended processes divided theirs between user and kernel mode.
  CpuTimes expect_in_parent(const Member& ended);
  void share_among_ended(const CpuTimes& typical, Nanoseconds period);
  void add_time(Member& member, const CpuTimes& times);
  [[nodiscard]] Nanoseconds noise_of(const Account& account, Nanoseconds period) const;

  const SystemFiles& system_;
  bool kernel_is_sampled_;
  std::function<Owner(pid_t)> owner_of_;
  std::map<pid_t, Member> members_;
  std::map<Owner, Account> accounts_;
  CpuTimes all_;
  CpuTimes included_;
  Nanoseconds unassigned_{};  // used by the targets, but not yet seen in any process in /proc
};

}  // namespace cfgprof
