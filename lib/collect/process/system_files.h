#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "collect/process/process_table.h"

namespace cfgprof {

struct CpuTimes {
  Nanoseconds user{};
  Nanoseconds kernel{};

  [[nodiscard]] Nanoseconds total() const { return user + kernel; }
  CpuTimes& operator+=(const CpuTimes& other) {
    user += other.user;
    kernel += other.kernel;
    return *this;
  }
};

struct ProcessTimes {
  pid_t parent = 0;
  bool is_zombie = false;
  CpuTimes own{};       // of all its threads, ended ones too
  CpuTimes children{};  // of those that it has waited for, and of theirs
};

/// What /proc and /sys say.
class SystemFiles {
 public:
  SystemFiles(std::string proc_root, std::string sys_root) : proc_(std::move(proc_root)), sys_(std::move(sys_root)) {}

  [[nodiscard]] std::string proc_path(std::string_view relative) const;
  /// A thread's id serves as well as a process's, and still does after the main thread has ended.
  [[nodiscard]] std::string proc_path(pid_t tid, std::string_view relative) const;

  [[nodiscard]] std::string sys_path(std::string_view relative) const;

  /// Nothing if it has ended or is not ours to read.
  [[nodiscard]] std::optional<Process> read_process(pid_t pid) const;
  /// Nothing once its parent has waited for it.
  [[nodiscard]] std::optional<ProcessTimes> read_times(pid_t pid) const;
  [[nodiscard]] bool exists(pid_t pid) const;
  [[nodiscard]] std::vector<pid_t> threads_of(pid_t pid) const;
  [[nodiscard]] std::vector<pid_t> children_of(pid_t pid, pid_t tid) const;

  [[nodiscard]] Result<std::vector<int>> online_cpus() const;
  /// Changes whenever a CPU comes or goes, even if that has since been undone.
  [[nodiscard]] std::string cpu_fingerprint() const;
  /// The time that all CPUs have spent on processes since boot.
  [[nodiscard]] Result<Nanoseconds> busy_time() const;
  /// The same, with guests on the side of the kernel.
  [[nodiscard]] Result<CpuTimes> machine_times() const;
  [[nodiscard]] std::optional<int> perf_event_paranoid() const;

 private:
  std::string proc_;
  std::string sys_;
};

/// From a file such as "0-3,8".
Result<std::vector<int>> read_cpu_list(const std::string& path);

enum class EntryType : std::uint8_t { Any, Folder };
/// The names in a folder; none if it cannot be read.
std::vector<std::string> list_folder(const std::string& path, EntryType type = EntryType::Any);

}  // namespace cfgprof
