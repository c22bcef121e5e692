#include "collect/process/cgroup_paths.h"

#include <unistd.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "base/text_fields.h"

namespace cfgprof {
namespace {

constexpr std::string_view kUp = "/..";

bool lists_controller(std::string_view list, std::string_view controller) {
  return std::ranges::count(split_fields(list, ","), controller) != 0;
}

struct Membership {
  std::string_view path;
  bool unified = true;
};

/// Parses the lines of /proc/PID/cgroup, such as "7:perf_event:/a" and "0::/b".
Membership parse_membership(std::string_view text, std::string_view controller) {
  Membership found;
  for (std::string_view line : split_fields(text, "\n")) {
    take_field(line, ":");
    const std::string_view controllers = line.substr(0, line.find(':'));
    line.remove_prefix(std::min(controllers.size() + 1, line.size()));
    if (lists_controller(controllers, controller)) return {line, false};
    if (controllers.empty()) found.path = line;
  }
  return found;
}

std::string_view without_lone_slash(std::string_view cgroup) { return cgroup == "/" ? "" : cgroup; }

/// Removes the leading "/.." steps of a path, and counts them.
std::size_t take_steps_up(std::string_view& path) {
  std::size_t steps = 0;
  for (; is_within(path, kUp); ++steps) path.remove_prefix(kUp.size());
  return steps;
}

struct CgroupMount {
  std::string_view cgroup;  // from our namespace's root
  std::string_view point;
};

/// The mounts of one hierarchy, without those that a later mount covers.
std::vector<CgroupMount> mounts_of(std::string_view mountinfo, bool unified, std::string_view controller) {
  std::vector<CgroupMount> mounts;
  for (const std::string_view line : split_fields(mountinfo, "\n")) {
    // id parent device root mount-point options [tags...] - type source super-options
    const std::vector<std::string_view> fields = split_fields(line);
    if (fields.size() < 10) continue;
    const std::string_view type = fields[fields.size() - 3];
    if (unified ? type != "cgroup2" : type != "cgroup" || !lists_controller(fields.back(), controller)) continue;
    std::erase_if(mounts, [&](const CgroupMount& earlier) { return earlier.point == fields[4]; });
    mounts.push_back({without_lone_slash(fields[3]), fields[4]});
  }
  return mounts;
}

/// The path from a mount to our namespace's root. The kernel says only how deep that lies, so this looks at that depth
/// for the cgroup that lists this process.
std::optional<std::string> find_namespace_root(const CgroupMount& mount, std::string_view own_cgroup) {
  std::string_view rest = mount.cgroup;
  const std::size_t depth = take_steps_up(rest);
  if (depth == 0 || !rest.empty() || is_within(own_cgroup, kUp)) return std::nullopt;
  std::vector<std::string> level{""};
  for (std::size_t step = 0; step < depth; ++step) {
    for (const std::string& above : std::exchange(level, {})) {
      for (const std::string& name : list_folder(fmt::format("{}{}", mount.point, above), EntryType::Folder)) {
        level.push_back(fmt::format("{}/{}", above, name));
      }
    }
  }
  for (const std::string& root : level) {
    const std::string members =
        read_file(fmt::format("{}{}{}/cgroup.procs", mount.point, root, own_cgroup)).value_or("");
    if (std::ranges::count(parse_numbers(members), ::getpid()) != 0) return root;
  }
  return std::nullopt;
}

}  // namespace

CgroupHierarchy::CgroupHierarchy(const SystemFiles& system, std::string controller)
    : controller_(std::move(controller)) {
  const std::string memberships = read_file(system.proc_path("self/cgroup")).value_or("");
  const std::string mountinfo = read_file(system.proc_path("self/mountinfo")).value_or("");
  const Membership own = parse_membership(memberships, controller_);
  unified_ = own.unified;
  for (const CgroupMount& mount : mounts_of(mountinfo, unified_, controller_)) {
    if (std::optional<std::string> root = find_namespace_root(mount, without_lone_slash(own.path))) {
      if (root->size() <= namespace_root_.size()) continue;  // the highest mount sees the most
      mount_point_ = mount.point;
      mounted_cgroup_.clear();
      namespace_root_ = std::move(*root);
    } else if (mount_point_.empty() && !is_within(mount.cgroup, kUp) && is_within(own.path, mount.cgroup)) {
      mount_point_ = mount.point;
      mounted_cgroup_ = mount.cgroup;
    }
  }
}

std::string CgroupHierarchy::cgroup_in(std::string_view memberships) const {
  std::string_view path = parse_membership(memberships, controller_).path;
  if (path.empty()) return {};
  std::string cgroup = namespace_root_;
  for (std::size_t steps = take_steps_up(path); steps > 0; --steps) {
    if (cgroup.empty()) return {};
    cgroup.erase(cgroup.rfind('/'));
  }
  cgroup += without_lone_slash(path);
  return cgroup.empty() ? "/" : cgroup;
}

std::string CgroupHierarchy::folder_of(const std::string& cgroup) const {
  if (mount_point_.empty() || cgroup.empty() || !is_within(cgroup, mounted_cgroup_)) return {};
  return fmt::format("{}{}", mount_point_, without_lone_slash(cgroup).substr(mounted_cgroup_.size()));
}

std::string CgroupHierarchy::cgroup_at(const std::string& folder) const {
  const std::string cgroup = mounted_cgroup_ + folder.substr(mount_point_.size());
  return cgroup.empty() ? "/" : cgroup;
}

std::string CgroupPaths::of(pid_t tid) const {
  const std::string memberships = read_file(system_.proc_path(tid, "cgroup")).value_or("");
  const std::string unified = unified_.cgroup_in(memberships);
  // Under cgroup v1 the unified hierarchy is absent or unused.
  return unified.size() > 1 ? unified : systemd_.cgroup_in(memberships);
}

bool CgroupPaths::are_hidden() const {
  // Every other process descends from the first, whose cgroup is at or just below the top of theirs.
  return of(1).empty() && read_file(system_.proc_path(1, "cgroup")).value_or("").find(":/..") != std::string::npos;
}

bool is_within(std::string_view path, std::string_view folder) {
  return path.starts_with(folder) && (path.size() == folder.size() || path[folder.size()] == '/');
}

}  // namespace cfgprof
