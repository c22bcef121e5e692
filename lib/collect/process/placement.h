#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "model/evidence/evidence.h"

namespace cfgprof {

/// What Kubernetes calls a pod, and one of its containers.
struct PodNames {
  std::string name_space;
  std::string pod;
  std::string workload;
  bool is_static = false;
  std::string container;  // empty if it is unknown
  Timestamp started;
};

/// The systemd units, containers and pods that a cgroup's path names. Each list runs from the outermost to the
/// innermost.
struct Placement {
  static constexpr std::size_t kContainerIdDigits = 12;  // as `docker ps` shows them
  static constexpr std::size_t kMinPodIdLength = 32;     // a static pod's, which has no hyphens

  std::string cgroup;              // empty if it is unknown
  std::vector<std::string> units;  // slices too
  std::vector<std::string> containers;
  std::vector<std::string> pods;
  /// The innermost `container` and `pod`, and the innermost `unit` that is neither a slice nor in a container.
  Labels labels;

  // Only the outermost pod is this node's. Anything within its container could have any name.
  std::string container_of_pod;   // the id; empty for a process beside the containers, such as CRI-O's conmon
  std::string unit_of_pod;        // the `unit` above it, if any
  std::optional<PodNames> names;  // the path does not hold them; see PodLogs

  static Placement of(std::string_view cgroup);

  [[nodiscard]] bool lacks_pod_name() const { return !pods.empty() && !names; }
  [[nodiscard]] bool lacks_container_name() const {
    return !container_of_pod.empty() && (!names || names->container.empty());
  }
  [[nodiscard]] bool lacks_names() const { return lacks_pod_name() || lacks_container_name(); }
};

}  // namespace cfgprof
