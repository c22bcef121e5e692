#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/files/file.h"
#include "base/text_fields.h"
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

/// The fields of /proc/PID/stat that the collector uses.
struct ProcessStat {
  std::string command;
  pid_t parent = 0;
  bool is_zombie = false;
  Nanoseconds started{};  // since boot
  CpuTimes own{};         // of all its threads, ended ones too
  CpuTimes children{};    // of those that it has waited for, and of theirs
};

/// Reads processes, CPUs and settings from /proc and /sys, and locates /var/log. Tests give it another root.
class SystemFiles {
 public:
  /// `root` holds those three folders. It is empty for the real ones.
  explicit SystemFiles(std::string root) : root_(std::move(root)) {}

  [[nodiscard]] std::string proc_path(std::string_view relative) const;
  /// A thread's id serves as well as a process's, and still does after the main thread has ended.
  [[nodiscard]] std::string proc_path(pid_t tid, std::string_view relative) const;

  [[nodiscard]] std::string sys_path(std::string_view relative) const;
  [[nodiscard]] std::string log_path(std::string_view relative) const;

  /// Absent if the process has ended or we may not read it.
  [[nodiscard]] std::optional<Process> read_process(pid_t pid) const;
  /// Absent once its parent has waited for the process.
  [[nodiscard]] std::optional<ProcessStat> read_stat(pid_t pid) const;
  [[nodiscard]] std::optional<std::string> name_of_thread(pid_t tid) const;
  [[nodiscard]] bool exists(pid_t pid) const;
  [[nodiscard]] std::vector<pid_t> threads_of(pid_t pid) const;
  [[nodiscard]] std::vector<pid_t> children_of(pid_t pid) const;

  [[nodiscard]] Result<std::vector<int>> online_cpus() const;
  /// Changes whenever a CPU comes or goes, even if that has since been undone.
  [[nodiscard]] std::string cpu_fingerprint() const;
  /// The time that all CPUs have spent on processes since boot, with guests counted as kernel time. Zero if unreadable.
  [[nodiscard]] CpuTimes machine_times() const;
  [[nodiscard]] std::optional<int> perf_event_paranoid() const;

 private:
  std::string root_;
};

/// The lines of /proc/PID/maps. The records' paths point into `text`.
std::vector<MapRecord> parse_maps(std::string_view text);

template <typename T>
std::optional<T> read_number(const std::string& path) {
  const std::string text = read_file(path).value_or("");
  std::string_view rest = text;
  return parse_number<T>(take_field(rest));
}

/// Reads a file that lists CPUs, as in "0-3,8".
Result<std::vector<int>> read_cpu_list(const std::string& path);

enum class EntryType : std::uint8_t { Any, Folder };
/// The names in a folder; none if it cannot be read.
std::vector<std::string> list_folder(const std::string& path, EntryType type = EntryType::Any);

}  // namespace cfgprof
