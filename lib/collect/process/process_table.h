#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>

#include "collect/process/address_space.h"

namespace cfgprof {

/// A process, as far as records and /proc have described it.
struct Process {
  pid_t pid = 0;
  pid_t parent = 0;
  std::string command;
  std::set<pid_t> threads;
  std::shared_ptr<AddressSpace> space = std::make_shared<AddressSpace>();  // shared after a fork, until it changes
  std::map<pid_t, std::string> thread_names{};  // of the threads besides the main one, as far as they are known

  /// Also true of a process that has ended, or may not be read.
  [[nodiscard]] bool is_kernel_thread() const { return space->by_end().empty(); }
};

/// The processes and their mappings, as of the last record applied. Records must come in time order. One that comes
/// twice, as it does when two events watch a thread, does no harm.
class ProcessTable {
 public:
  struct Hooks {
    /// Reads the present state of a process that records have not described. Unset when replaying a recording.
    std::function<std::optional<Process>(pid_t)> read;
    std::function<void(pid_t)> ended;
    std::function<std::optional<std::string>(pid_t tid)> read_thread_name;
  };

  explicit ProcessTable(Hooks hooks = {}) : hooks_(std::move(hooks)) {}

  /// Follows mappings, execs, forks, exits and losses, and ignores the rest.
  void apply(const Record& record);

  /// The process, read again if it is new or records have been lost. It may have no mappings. Valid until `apply` or
  /// `sweep`.
  const Process& get(pid_t pid);
  /// A thread whose name cannot be found has that of its process.
  const std::string& thread_name(pid_t pid, pid_t tid);

  /// Enters a mapping that no record has described.
  void add_mapping(pid_t pid, Mapping mapping);
  /// Reads a process again after a sample outside its known mappings, at most once between sweeps. True if it did.
  bool refresh(pid_t pid);
  [[nodiscard]] const Process* find(pid_t pid) const;

  /// Forgets processes whose exit record was lost. One must be gone at two sweeps, since its records may still be
  /// queued.
  void sweep(const std::function<bool(pid_t)>& exists);

 private:
  struct Entry {
    Process process;
    std::uint64_t losses_seen = 0;
    bool refreshed = false;
    bool missing = false;
  };

  Entry& entry(pid_t pid);
  Entry& replace(Process process);
  bool read(Entry& entry) const;
  void on_map(const MapRecord& record);
  void on_comm(const CommRecord& record);
  void on_fork(const ForkRecord& record);
  void on_exit(const ExitRecord& record);
  void forget(pid_t pid);

  Hooks hooks_;
  std::unordered_map<pid_t, Entry> entries_;
  // The kernel goes on working for a process after it has reported its exit, and those samples need its name.
  std::unordered_map<pid_t, std::string> ended_commands_;
  std::uint64_t losses_ = 0;
};

}  // namespace cfgprof
