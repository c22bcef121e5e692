#pragma once

#include <functional>
#include <string>
#include <unordered_map>
#include <unordered_set>

#include "collect/system_files.h"

namespace cfgprof {

/// Decides whose memory look-ahead may read. Reading device memory can have side effects, so a process that has any
/// mapped may not be. Each is checked once, and again after it maps something that might be a device.
class ReadPermits {
 public:
  struct Kernel {
    /// With a time from just before the check, or zero to deny.
    std::function<void(pid_t, std::uint64_t checked_at)> set_permit;
    std::function<void()> void_all;
  };

  ReadPermits(const SystemFiles& system, Kernel kernel) : system_(system), kernel_(std::move(kernel)) {}

  void review(pid_t pid);
  /// Reviews a process that the kernel would not read, or whose mappings were not all seen: the kernel trusts a young
  /// one, but that may have come from outside the sampled cgroup.
  void on_tick(pid_t pid, bool was_read);
  void on_record(const Record& record);
  /// Call it about once a second. No process is checked twice in a round, since that walks its page tables.
  void next_round();

 private:
  void on_fork(const ForkRecord& fork);
  bool is_plain_memory(const MapRecord& map);

  const SystemFiles& system_;
  Kernel kernel_;
  std::uint64_t round_ = 0;
  std::unordered_map<pid_t, std::uint64_t> resting_until_;  // by round
  std::unordered_map<pid_t, bool> is_safe_;                 // for the processes of which it is known
  std::unordered_set<std::string> plain_files_;
};

/// From the text of /proc/PID/smaps.
bool has_device_memory(std::string_view smaps);

}  // namespace cfgprof
