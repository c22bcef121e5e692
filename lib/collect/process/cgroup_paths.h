#pragma once

#include <string>

#include "collect/process/system_files.h"

namespace cfgprof {

/// One cgroup hierarchy: where it is mounted, and what its paths in /proc stand for.
///
/// In a cgroup namespace, /proc gives paths from the namespace's root, such as "/../../web.service". If a mount reaches
/// above that root, as the host's /sys/fs/cgroup does in a container, the paths here start from that mount instead.
class CgroupHierarchy {
 public:
  /// The cgroup v1 hierarchy that has `controller`, or else the unified one.
  CgroupHierarchy(const SystemFiles& system, std::string controller);

  /// The cgroup that `memberships`, the text of a /proc/PID/cgroup, names. Empty if it names none, or if the cgroup
  /// lies outside our namespace and no mount tells where.
  [[nodiscard]] std::string cgroup_in(std::string_view memberships) const;
  /// Empty if the cgroup is not below what is mounted.
  [[nodiscard]] std::string folder_of(const std::string& cgroup) const;
  /// The cgroup that a folder at or below the mount point is.
  [[nodiscard]] std::string cgroup_at(const std::string& folder) const;

  /// Empty if the hierarchy is not mounted.
  [[nodiscard]] const std::string& mount_point() const { return mount_point_; }
  [[nodiscard]] bool is_unified() const { return unified_; }

 private:
  std::string controller_;
  bool unified_ = true;
  std::string mount_point_;
  // Both are empty for the top cgroup.
  std::string mounted_cgroup_;
  std::string namespace_root_;
};

/// Finds threads' cgroups in the hierarchy that systemd and container runtimes keep.
class CgroupPaths {
 public:
  explicit CgroupPaths(const SystemFiles& system)
      : system_(system), unified_(system, ""), systemd_(system, "name=systemd") {}

  /// Empty if the thread has ended, or if its cgroup's path cannot be found.
  [[nodiscard]] std::string of(pid_t tid) const;
  /// Whether a cgroup namespace hides the paths of the processes that we can see.
  [[nodiscard]] bool are_hidden() const;

 private:
  const SystemFiles& system_;
  CgroupHierarchy unified_;
  CgroupHierarchy systemd_;
};

/// Whether `path` is `folder` or lies below it.
bool is_within(std::string_view path, std::string_view folder);

}  // namespace cfgprof
