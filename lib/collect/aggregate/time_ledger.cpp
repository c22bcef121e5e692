#include "collect/aggregate/time_ledger.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace cfgprof {
namespace {

using namespace std::chrono_literals;

// /proc rounds each of a process's two times down to 10 ms.
constexpr Nanoseconds kRounding = 20ms;
// The kernel splits user from kernel time by sampling too, at worst 100 times a second.
constexpr Nanoseconds kMaxSchedulerTick = 10ms;
// Each change of period restarts the countdown, which loses up to this share of the samples.
constexpr double kLostToPeriodChanges = 0.03;
constexpr double kStandardErrors = 3;
constexpr std::size_t kMaxAccounts = 4096;

Nanoseconds scaled(Nanoseconds time, double by) { return std::chrono::duration_cast<Nanoseconds>(time * by); }

double ratio(Nanoseconds part, Nanoseconds whole) {
  return whole > 0ns ? static_cast<double>(part.count()) / static_cast<double>(whole.count()) : 0;
}

/// Raises `seen` to `now`, and returns the increase.
CpuTimes advance(CpuTimes& seen, const CpuTimes& now) {
  const CpuTimes step{std::max(now.user - seen.user, 0ns), std::max(now.kernel - seen.kernel, 0ns)};
  seen += step;
  return step;
}

}  // namespace

void TimeLedger::add_running(pid_t pid) {
  members_.try_emplace(pid, Member{.owner = owner_of_(pid), .seen = system_.read_stat(pid).value_or(ProcessStat{})});
}

void TimeLedger::on_fork(pid_t pid, pid_t parent) {
  if (!members_.contains(pid)) members_[pid] = {.owner = owner_of_(pid), .seen = {.parent = parent}};
}

void TimeLedger::on_sample(pid_t pid, Nanoseconds time) {
  if (const auto member = members_.find(pid); member != members_.end()) member->second.sampled += time;
}

void TimeLedger::on_exit(pid_t pid) {
  const auto member = members_.find(pid);
  if (member == members_.end()) return;
  member->second.owner = owner_of_(pid);
  ++member->second.ended_threads;
}

void TimeLedger::update(Nanoseconds used, Nanoseconds period) {
  unassigned_ += used;
  for (auto& [owner, account] : accounts_) account.expected_earlier = expected_time(account);
  std::map<pid_t, ProcessStat> living;
  for (auto& [pid, member] : members_) {
    const std::optional<ProcessStat> times = system_.read_stat(pid);
    member.ended = !times;
    if (times) living[pid] = *times;
  }
  CpuTimes of_ended;
  for (const auto& [pid, member] : members_) {
    if (member.ended) of_ended += expect_in_parent(member);
  }
  for (const auto& [pid, now] : living) {
    Member& member = members_[pid];
    if (!now.is_zombie) member.owner = owner_of_(pid);
    member.seen.parent = now.parent;
    of_ended += advance(member.seen.children, now.children);
    const CpuTimes step = advance(member.seen.own, now.own);
    unassigned_ -= step.total();
    member.last_kernel = step.kernel;
    member.ended_threads = 0;
    add_time(member, step);
  }
  share_among_ended(of_ended, period);
  // Anything beyond rounding is time that a hypervisor took, or that ran after the kernel withdrew our events.
  const Nanoseconds rounding = kRounding * static_cast<std::int64_t>(living.size());
  unassigned_ = std::clamp(unassigned_, -rounding, rounding);
}

/// The kernel adds all of an ended process's time to its parent's count of children, but we have counted a part of it.
CpuTimes TimeLedger::expect_in_parent(const Member& ended) {
  auto parent = members_.find(ended.seen.parent);
  for (std::size_t step = 0; parent != members_.end() && step < members_.size(); ++step) {
    if (!parent->second.ended) {
      parent->second.seen.children += ended.seen.own;
      parent->second.seen.children += ended.seen.children;
      return {};
    }
    parent = members_.find(parent->second.seen.parent);
  }
  return ended.seen.own;  // no followed process waited for it, so its own past is the best guide
}

void TimeLedger::share_among_ended(const CpuTimes& typical, Nanoseconds period) {
  // User time beyond the samples was lost with threads, each of which ends half way to its next tick on average. Kernel
  // time can be estimated only from a process's recent past, and from the number of threads that it ended.
  const auto lost = [period](const Member& member) {
    return std::max<std::int64_t>(member.ended_threads, 1) * period / 2;
  };
  Nanoseconds all_sampled{};
  Nanoseconds all_lost{};
  Nanoseconds all_last_kernel{};
  for (const auto& [pid, member] : members_) {
    if (!member.ended) continue;
    all_sampled += member.sampled;
    all_lost += lost(member);
    all_last_kernel += member.last_kernel;
  }
  if (all_lost == 0ns) return;
  const Nanoseconds shared = std::max(unassigned_, 0ns);
  unassigned_ -= shared;
  const Nanoseconds kernel = scaled(shared, ratio(typical.kernel, typical.total()));
  const Nanoseconds sampled = std::min(shared - kernel, all_sampled);
  const Nanoseconds unsampled = shared - kernel - sampled;
  for (auto& [pid, member] : members_) {
    if (!member.ended) continue;
    add_time(member,
             {scaled(sampled, ratio(member.sampled, all_sampled)) + scaled(unsampled, ratio(lost(member), all_lost)),
              scaled(kernel, ratio(member.last_kernel + lost(member), all_last_kernel + all_lost))});
  }
  std::erase_if(members_, [](const auto& entry) { return entry.second.ended; });
}

void TimeLedger::add_time(Member& member, const CpuTimes& times) {
  Account& account = accounts_[member.owner];
  all_ += times;
  if (!member.owner.origin.left_out) included_ += times;
  account.counted += times;
  account.new_kernel += times.kernel;
  account.sampled += std::exchange(member.sampled, {});
}

double TimeLedger::user_share() const { return 1 - ratio(all_.kernel, all_.total()); }

/// How far samples and counts can differ although no thread was missed.
Nanoseconds TimeLedger::noise_of(const Account& account, Nanoseconds period) const {
  const CpuTimes& counted = account.counted;
  const Nanoseconds fixed = kRounding + (2 * period) + scaled(counted.total(), kLostToPeriodChanges);
  if (kernel_is_sampled_) return fixed;
  // Whether a tick falls in user mode is a matter of chance, both ours and the scheduler's.
  const double variance = static_cast<double>((period + kMaxSchedulerTick).count()) *
                          static_cast<double>(counted.user.count()) * ratio(counted.kernel, counted.total());
  return fixed + Nanoseconds(static_cast<std::int64_t>(kStandardErrors * std::sqrt(variance)));
}

Nanoseconds TimeLedger::expected_time(const Account& account) const {
  return kernel_is_sampled_ ? account.counted.total() : account.counted.user;
}

std::vector<TimeLedger::Missed> TimeLedger::take(Nanoseconds period, bool all_samples_are_in) {
  std::vector<Missed> all;
  for (auto& [owner, account] : accounts_) {
    const Nanoseconds kernel = std::exchange(account.new_kernel, {});
    Missed missed{.owner = owner, .kernel = kernel_is_sampled_ ? 0ns : kernel};
    const Nanoseconds shortfall = expected_time(account) - account.sampled;
    const Nanoseconds certain = all_samples_are_in ? shortfall : account.expected_earlier - account.sampled;
    const Nanoseconds noise = noise_of(account, period);
    if (certain > noise) {
      missed.unsampled = certain;
      account = {.counted = {.user = shortfall - certain}};
    } else if (shortfall < -noise) {
      account = {};
    }
    if (!owner.origin.left_out && missed.kernel + missed.unsampled > 0ns) all.push_back(std::move(missed));
  }
  if (accounts_.size() > kMaxAccounts) accounts_.clear();
  return all;
}

}  // namespace cfgprof
