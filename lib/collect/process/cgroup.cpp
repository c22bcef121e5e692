#include "collect/process/cgroup.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "base/files/path.h"
#include "base/log.h"
#include "base/text_fields.h"

namespace cfgprof {
namespace {

constexpr std::string_view kPrefix = "cfgprof-";

bool file_exists(const std::string& path) { return ::access(path.c_str(), F_OK) == 0; }

std::uint64_t inode_of(const std::string& path) {
  struct stat status{};
  return ::stat(path.c_str(), &status) == 0 ? status.st_ino : 0;
}

/// Lists a folder and all below it, parents before their children.
std::vector<std::string> subtree(const std::string& folder) {
  std::vector<std::string> folders{folder};
  for (std::size_t next = 0; next < folders.size(); ++next) {
    // A folder with two links has none below it. Most cgroups are such, and listing their dozens of files is slow.
    if (struct stat status{}; ::stat(folders[next].c_str(), &status) == 0 && status.st_nlink == 2) continue;
    for (const std::string& name : list_folder(folders[next], EntryType::Folder)) {
      folders.push_back(folders[next] + "/" + name);
    }
  }
  return folders;
}

std::vector<pid_t> direct_members(const std::string& folder) {
  return parse_numbers(read_file(folder + "/cgroup.procs").value_or(""));
}

Result<> move_process(pid_t pid, const std::string& folder) {
  ASSIGN_OR_RETURN(const FileDescriptor members, open_file(folder + "/cgroup.procs", O_WRONLY));
  return write_all(members.get(), std::to_string(pid));
}

Result<FileDescriptor> lock_folder(const std::string& folder) {
  ASSIGN_OR_RETURN(FileDescriptor lock, open_file(folder, O_RDONLY | O_DIRECTORY));
  if (::flock(lock.get(), LOCK_EX | LOCK_NB) != 0) return fail_errno("cannot lock {}", folder);
  return lock;
}

/// Moves a cgroup's processes to its parent, and removes it. They may fork as they are moved, and one that is exiting
/// holds its cgroup for a moment, so this takes several rounds.
Result<> empty_and_remove(const std::string& folder) {
  constexpr int kMaxRounds = 50;
  constexpr useconds_t kPause = 2000;
  const std::string parent = folder.substr(0, folder.rfind('/'));
  for (int round = 0; round < kMaxRounds; ++round) {
    if (::rmdir(folder.c_str()) == 0 || errno == ENOENT) return {};
    if (errno != EBUSY) break;
    if (round > 0) ::usleep(kPause);
    for (const pid_t pid : direct_members(folder)) {
      // Zero stands for a process in another pid namespace, but would move ourselves.
      if (pid != 0) static_cast<void>(move_process(pid, parent));
    }
    // Remove the cgroups that the command made, if they are empty. The kernel refuses for those that hold processes.
    const std::vector<std::string> below = subtree(folder);
    for (std::size_t index = below.size() - 1; index > 0; --index) ::rmdir(below[index].c_str());
  }
  return fail_with_code(EBUSY, "cannot remove the cgroup " + folder);
}

}  // namespace

Result<CgroupTree> CgroupTree::find(const SystemFiles& system) {
  CgroupTree tree(CgroupHierarchy(system, "perf_event"));
  ASSIGN_OR_RETURN(const std::string memberships, read_file(system.proc_path("self/cgroup")));
  tree.own_ = tree.hierarchy_.folder_of(tree.hierarchy_.cgroup_in(memberships));
  if (!tree.own_.empty()) return tree;
  return fail("no cgroup hierarchy with the perf_event controller is mounted. Mount cgroup2, or name a pid instead");
}

Result<std::string> CgroupTree::resolve(const std::string& cgroup, MissingCgroup missing) const {
  const std::string& top = hierarchy_.mount_point();
  for (const std::string& candidate : {cgroup, fmt::format("{}/{}", top, cgroup)}) {
    std::string folder = real_path(candidate);
    if (!cgroup.empty() && is_within(folder, top) && file_exists(folder + "/cgroup.procs")) return folder;
  }
  if (missing == MissingCgroup::Await) {
    std::error_code ignored;
    const std::string folder = std::filesystem::weakly_canonical(std::filesystem::absolute(cgroup, ignored), ignored);
    return is_within(folder, top) ? folder : top + "/" + cgroup;
  }
  return fail("'{}' is not a cgroup that can be sampled. Name a folder below {}", cgroup, top);
}

std::string CgroupTree::folder_of(const SystemFiles& system, pid_t pid) const {
  return hierarchy_.folder_of(hierarchy_.cgroup_in(read_file(system.proc_path(pid, "cgroup")).value_or("")));
}

bool CgroupTree::holds_everything(const std::string& folder) const {
  if (folder != hierarchy_.mount_point()) return false;
  return is_unified() ? !file_exists(folder + "/cgroup.events") : file_exists(folder + "/release_agent");
}

std::uint64_t CgroupTree::id_of(const std::string& cgroup) const { return inode_of(hierarchy_.folder_of(cgroup)); }

std::unordered_map<std::uint64_t, std::string> CgroupTree::list() const {
  std::unordered_map<std::uint64_t, std::string> cgroups;
  for (const std::string& folder : subtree(hierarchy_.mount_point()))
    cgroups[inode_of(folder)] = hierarchy_.cgroup_at(folder);
  return cgroups;
}

std::vector<pid_t> cgroup_members(const std::string& folder) {
  std::vector<pid_t> members;
  for (const std::string& group : subtree(folder)) {
    for (const pid_t pid : direct_members(group)) members.push_back(pid);
  }
  return members;
}

CpuTimes cgroup_times(const std::string& folder) {
  const std::string stat = read_file(folder + "/cpu.stat").value_or("");
  CpuTimes times;
  for (std::string_view line : split_fields(stat, "\n")) {
    const std::string_view name = take_field(line);
    const std::chrono::microseconds time(parse_number<std::int64_t>(line).value_or(0));
    if (name == "user_usec") times.user = time;
    if (name == "system_usec") times.kernel = time;
  }
  return times;
}

Result<> check_can_nest_in(const std::string& folder) {
  const std::string controllers = read_file(folder + "/cgroup.subtree_control").value_or("");
  if (!split_fields(controllers).empty()) return fail("a cgroup below {} would be scheduled apart from it", folder);
  // Runtimes size their heaps and thread pools by these files, and many look only in their own cgroup.
  for (const char* limit : {"cpu.max", "memory.high", "memory.max"}) {
    if (!read_file(fmt::format("{}/{}", folder, limit)).value_or("max").starts_with("max")) {
      return fail("a cgroup below {} would hide its {}", folder, limit);
    }
  }
  return {};
}

Result<TransientCgroup> TransientCgroup::create(const SystemFiles& system, const std::string& parent) {
  if (::access(parent.c_str(), W_OK) != 0) return fail_errno("cannot make a cgroup in {}", parent);
  for (const std::string& name : list_folder(parent, EntryType::Folder)) {
    remove_if_abandoned(system, fmt::format("{}/{}", parent, name));
  }
  std::string folder = fmt::format("{}/{}{}", parent, kPrefix, ::getpid());
  if (::mkdir(folder.c_str(), 0755) != 0) return fail_errno("cannot make the cgroup {}", folder);
  Result<FileDescriptor> lock = lock_folder(folder);
  if (!lock) {
    ::rmdir(folder.c_str());
    return Failure(lock.error());
  }
  return TransientCgroup(std::move(folder), std::move(*lock));
}

void TransientCgroup::remove_if_abandoned(const SystemFiles& system, const std::string& folder) {
  const std::string_view name = file_name(folder);
  if (!name.starts_with(kPrefix)) return;
  const auto owner = parse_number<pid_t>(name.substr(kPrefix.size()));
  // A living owner may be between making the folder and locking it.
  if (!owner || (*owner != ::getpid() && system.exists(*owner))) return;
  if (const auto lock = lock_folder(folder)) static_cast<void>(empty_and_remove(folder));
}

TransientCgroup::~TransientCgroup() {
  if (!lock_.is_open()) return;
  if (const Result<> removed = empty_and_remove(folder_); !removed) log_warning(removed.error().message);
}

Result<> TransientCgroup::admit(pid_t pid) const { return move_process(pid, folder_); }

}  // namespace cfgprof
