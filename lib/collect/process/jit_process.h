#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "collect/process/system_files.h"

namespace cfgprof {

/// Whether a perf map or a jitdump may be read: it is a regular file with one name, which root or one of `owners` owns.
/// Others can write to /tmp too. `file` may be an O_PATH descriptor. An error begins with `name`.
Result<> check_jit_file(const FileDescriptor& file, std::string_view name, std::span<const uid_t> owners);

/// A live process whose runtime names its compiled code, in a perf map or a jitdump. This finds and opens those files,
/// and never reads them. It does not change once found, so any thread may use it.
class JitProcess {
 public:
  /// Null if there is no sign that the process has such a file, or will write one. `refusal` is set if there is a file
  /// that may not be used.
  static std::shared_ptr<const JitProcess> find(const SystemFiles& system, const ProcessTable& processes,
                                                const Process& process, const RecordContext& sample,
                                                std::string& refusal);

  /// Closed if the process maps none.
  [[nodiscard]] const FileDescriptor& dump() const { return dump_; }
  [[nodiscard]] const std::string& dump_path() const { return dump_path_; }

  /// The perf map as it was when the process was found, which outlasts its deletion. Closed if there was none.
  [[nodiscard]] const FileDescriptor& first_map() const { return first_map_; }
  /// The present one, even after the process and its container have ended. Closed if there is none, and an error if it
  /// may not be used.
  [[nodiscard]] Result<FileDescriptor> open_map() const;
  [[nodiscard]] std::string map_path() const { return "/tmp/" + map_name(); }
  /// Whether its map is written all at once, when it is asked for, and not as code is compiled.
  [[nodiscard]] bool writes_snapshots() const { return writes_snapshots_; }

  [[nodiscard]] bool has_ended() const;

 private:
  JitProcess(SystemFiles system, pid_t pid) : system_(std::move(system)), pid_(pid), own_pid_(pid) {}

  /// Notes the users, the pid in its namespace, and the /tmp of a thread. False if that has ended.
  bool look_through(pid_t task);
  bool look_through_ancestor(const ProcessTable& processes, const Process& process, const RecordContext& sample);
  [[nodiscard]] std::string map_name() const { return fmt::format("perf-{}.map", own_pid_); }

  SystemFiles system_;
  pid_t pid_;
  pid_t own_pid_;                       // as the process itself sees it
  std::optional<Nanoseconds> started_;  // since boot; absent if it had ended before it was found
  Nanoseconds oldest_map_{};            // by the wall clock; an older one is another process's
  std::vector<uid_t> users_;
  FileDescriptor tmp_;
  FileDescriptor first_map_;
  FileDescriptor dump_;
  std::string dump_path_;
  bool writes_snapshots_ = false;
};

}  // namespace cfgprof
