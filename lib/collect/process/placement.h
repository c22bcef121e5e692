#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/evidence/evidence.h"

namespace cfgprof {

/// The systemd units, containers and pods that a cgroup's path names. Each list runs from the outermost to the
/// innermost.
struct Placement {
  static constexpr std::size_t kContainerIdDigits = 12;  // as `docker ps` shows them

  std::string cgroup;              // empty if it is unknown
  std::vector<std::string> units;  // slices too
  std::vector<std::string> containers;
  std::vector<std::string> pods;
  /// The innermost `container` and `pod`, and the innermost `unit` that is neither a slice nor in a container.
  Labels labels;

  static Placement of(std::string_view cgroup);
};

}  // namespace cfgprof
