#include "collect/process/jit_process.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/clocks.h"
#include "collect/process/file_finder.h"

namespace cfgprof {
namespace {

/// The numbers on one line of /proc/PID/status.
std::vector<std::uint32_t> status_numbers(std::string_view status, std::string_view key) {
  std::vector<std::uint32_t> numbers;
  const std::size_t start = status.find(fmt::format("\n{}:", key));
  if (start == std::string_view::npos) return numbers;
  status.remove_prefix(start + 1);
  for (const std::string_view field : split_fields(status.substr(0, status.find('\n')), " \t")) {
    if (const auto number = parse_number<std::uint32_t>(field)) numbers.push_back(*number);
  }
  return numbers;
}

}  // namespace

Result<> check_jit_file(const FileDescriptor& file, std::string_view name, std::span<const uid_t> owners) {
  struct stat status{};
  if (::fstat(file.get(), &status) != 0) return fail_errno("{} cannot be examined", name);
  if (S_ISLNK(status.st_mode)) return fail("{} is a symbolic link", name);
  if (!S_ISREG(status.st_mode)) return fail("{} is not a regular file", name);
  if (status.st_nlink > 1) return fail("{} has another hard link", name);
  if (status.st_uid != 0 && std::ranges::find(owners, status.st_uid) == owners.end()) {
    return fail("{} belongs to another user ({})", name, status.st_uid);
  }
  return {};
}

std::shared_ptr<const JitProcess> JitProcess::find(const SystemFiles& system, const ProcessTable& processes,
                                                   const Process& process, const RecordContext& sample,
                                                   std::string& refusal) {
  // Both the start of a process and the times of files are rounded.
  constexpr std::chrono::milliseconds kRounding{20};
  JitProcess found(system, process.pid);
  const std::optional<ProcessStat> stat = system.read_stat(process.pid);
  if (stat && (found.look_through(process.pid) || found.look_through(sample.tid))) {
    found.started_ = stat->started;
    found.oldest_map_ = read_clock(CLOCK_REALTIME) - (read_clock(CLOCK_BOOTTIME) - stat->started) - kRounding;
  } else if (!found.look_through_ancestor(processes, process, sample)) {
    return nullptr;
  }
  found.writes_snapshots_ = process.space->maps_jvm();

  // After a fork, a child has its parent's mapping, but not the code that the parent goes on to compile.
  const std::optional<Mapping>& dump = process.space->jitdump();
  if (dump && pid_of_jitdump(dump->code->path) == found.own_pid_) {
    found.dump_path_ = dump->code->path;
    FileDescriptor file = open_mapped_file(system, processes, *dump, sample);
    const Result<> usable = file.is_open() ? check_jit_file(file, found.dump_path_, found.users_)
                                           : fail("{} cannot be opened, or has been deleted", found.dump_path_);
    if (usable) found.dump_ = std::move(file);
    if (!usable) refusal = usable.error().message;
  }
  if (Result<FileDescriptor> map = found.open_map()) {
    found.first_map_ = std::move(*map);
  } else if (!found.writes_snapshots_) {  // that one is opened, and reported, later
    refusal = map.error().message;
  }
  if (!found.dump_.is_open() && !found.first_map_.is_open() && !found.writes_snapshots_) return nullptr;
  return std::make_shared<JitProcess>(std::move(found));
}

bool JitProcess::look_through(pid_t task) {
  const std::string status = read_file(system_.proc_path(task, "status")).value_or("");
  const Result<FileDescriptor> root = open_file(system_.proc_path(task, "root"), O_PATH | O_DIRECTORY);
  users_ = status_numbers(status, "Uid");
  if (!root || users_.empty()) return false;
  const std::vector<std::uint32_t> pids = status_numbers(status, "NStgid");
  if (!pids.empty()) own_pid_ = static_cast<pid_t>(pids.back());
  // A link could lead out of the process's root.
  tmp_ = FileDescriptor(::openat(root->get(), "tmp", O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  return true;
}

/// A process that ended before its first sample was read most likely shared its user and its /tmp with its ancestors.
bool JitProcess::look_through_ancestor(const ProcessTable& processes, const Process& process,
                                       const RecordContext& sample) {
  constexpr int kMaxGenerations = 8;
  constexpr std::chrono::seconds kMaxLife{2};
  oldest_map_ = read_clock(CLOCK_REALTIME) - (monotonic_time() - Nanoseconds(sample.time)) - kMaxLife;
  const Process* child = &process;
  for (int step = 0; step < kMaxGenerations && child != nullptr && child->parent != 0; ++step) {
    if (look_through(child->parent)) {
      // In another namespace, nothing says any more which pid the process had.
      return std::exchange(own_pid_, pid_) == child->parent;
    }
    child = processes.find(child->parent);
  }
  return false;
}

Result<FileDescriptor> JitProcess::open_map() const {
  // With O_PATH nothing is opened yet, which for a device or a pipe could block or have effects.
  const FileDescriptor handle(::openat(tmp_.get(), map_name().c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
  struct stat status{};
  if (!handle.is_open() || ::fstat(handle.get(), &status) != 0 || to_duration(status.st_mtim) < oldest_map_) {
    return FileDescriptor();
  }
  RETURN_IF_ERROR(check_jit_file(handle, map_path(), users_));
  FileDescriptor file(::open(path_of_descriptor(handle).c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  if (!file.is_open()) return fail_errno("cannot open {}", map_path());
  return file;
}

bool JitProcess::has_ended() const {
  const std::optional<ProcessStat> stat = system_.read_stat(pid_);
  return !stat || stat->is_zombie || stat->started != started_;
}

}  // namespace cfgprof
