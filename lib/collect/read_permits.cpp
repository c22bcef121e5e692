#include "collect/read_permits.h"

#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <algorithm>
#include <array>

#include "base/file.h"
#include "collect/clocks.h"

namespace cfgprof {
namespace {

constexpr std::uint64_t kRoundsAfterDenial = 60;
constexpr std::size_t kMostPlainFiles = 4096;
constexpr std::size_t kMostProcesses = 1 << 17;

/// How the kernel names memory that has no file of its own.
constexpr std::array<std::string_view, 8> kPlainPrefixes = {
    "//anon", "[", "/dev/zero", "/dev/shm/", "/memfd:", "/SYSV", "/anon_hugepage", "anon_inode:[io_uring]"};

/// A regular file can show a device too, but only in the kernel's own file systems.
bool is_ordinary_file(const std::string& path, const FileId& mapped) {
  struct stat file{};
  struct statfs system{};
  if (::stat(path.c_str(), &file) != 0 || !S_ISREG(file.st_mode) || ::statfs(path.c_str(), &system) != 0) return false;
  if (mapped.inode != 0 && file.st_ino != mapped.inode) return false;  // it is another file by that name
  return system.f_type != SYSFS_MAGIC && system.f_type != PROC_SUPER_MAGIC && system.f_type != DEBUGFS_MAGIC;
}

}  // namespace

bool has_device_memory(std::string_view smaps) {
  constexpr std::string_view kFlags = "\nVmFlags:";
  for (std::size_t at = smaps.find(kFlags); at != std::string_view::npos; at = smaps.find(kFlags)) {
    const std::string_view heading = smaps.substr(0, smaps.find('\n'));
    const std::size_t end = std::min(smaps.find('\n', at + 1), smaps.size());
    const std::string_view flags = smaps.substr(at, end - at);
    const bool is_device = flags.find(" io") != std::string_view::npos || flags.find(" pf") != std::string_view::npos;
    // The kernel's clock pages. A file's path would hold a slash.
    const bool is_clock =
        heading.find(" [vvar") != std::string_view::npos && heading.find('/') == std::string_view::npos;
    if (is_device && !is_clock) return true;
    smaps.remove_prefix(std::min(end + 1, smaps.size()));
  }
  return false;
}

void ReadPermits::review(pid_t pid) {
  if (!resting_until_.try_emplace(pid, round_ + 1).second) return;
  const auto checked_at = static_cast<std::uint64_t>(monotonic_time().count());
  for (const pid_t tid : system_.threads_of(pid)) {
    const Result<std::string> smaps = read_file(system_.proc_path(tid, "smaps"));
    if (!smaps || smaps->empty()) continue;  // this thread has ended
    const bool denied = has_device_memory(*smaps);
    kernel_.set_permit(pid, denied ? 0 : checked_at);
    is_safe_[pid] = !denied;
    if (denied) resting_until_[pid] = round_ + kRoundsAfterDenial;
    return;
  }
  kernel_.set_permit(pid, 0);
}

void ReadPermits::on_tick(pid_t pid, bool was_read) {
  if (!was_read || !is_safe_.contains(pid)) review(pid);
}

void ReadPermits::on_record(const Record& record) {
  if (const auto* map = std::get_if<MapRecord>(&record); map != nullptr && !is_plain_memory(*map)) {
    kernel_.set_permit(map->pid, 0);
    is_safe_[map->pid] = false;
  } else if (const auto* comm = std::get_if<CommRecord>(&record); comm != nullptr && comm->is_exec) {
    resting_until_.erase(comm->pid);
    is_safe_[comm->pid] = true;
  } else if (const auto* fork = std::get_if<ForkRecord>(&record); fork != nullptr && fork->pid != fork->parent_pid) {
    on_fork(*fork);
  } else if (const auto* exit = std::get_if<ExitRecord>(&record); exit != nullptr && exit->pid == exit->tid) {
    resting_until_.erase(exit->pid);
    is_safe_.erase(exit->pid);
  } else if (const auto* lost = std::get_if<LostRecord>(&record); lost != nullptr && !lost->samples_only) {
    kernel_.void_all();
    is_safe_.clear();
  }
}

void ReadPermits::on_fork(const ForkRecord& fork) {
  is_safe_.erase(fork.pid);
  const auto parent = is_safe_.find(fork.parent_pid);
  if (parent == is_safe_.end()) return;
  // The kernel would go by the parent's permit, but the child may keep a device for longer, or get another parent.
  if (!parent->second) kernel_.set_permit(fork.pid, 0);
  is_safe_.emplace(fork.pid, parent->second);
}

void ReadPermits::next_round() {
  ++round_;
  std::erase_if(resting_until_, [&](const auto& entry) { return entry.second <= round_; });
  if (is_safe_.size() > kMostProcesses) is_safe_.clear();  // some end unseen
}

bool ReadPermits::is_plain_memory(const MapRecord& map) {
  const std::string_view path = map.path;
  if (std::ranges::any_of(kPlainPrefixes, [&](std::string_view prefix) { return path.starts_with(prefix); }))
    return true;
  std::string name = fmt::format("{}:{}:{}:{}", map.file.major, map.file.minor, map.file.inode, path);
  if (plain_files_.contains(name)) return true;
  if (!path.starts_with('/')) return false;
  const std::string in_container = system_.proc_path(map.pid, "root") + std::string(path);
  if (!is_ordinary_file(std::string(path), map.file) && !is_ordinary_file(in_container, map.file)) return false;
  if (plain_files_.size() >= kMostPlainFiles) plain_files_.clear();
  plain_files_.insert(std::move(name));
  return true;
}

}  // namespace cfgprof
