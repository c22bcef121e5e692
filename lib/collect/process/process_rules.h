#pragma once

#include <string>
#include <vector>

#include "collect/process/placement.h"

namespace cfgprof {

constexpr std::size_t kMaxCommandNameBytes = 15;  // the kernel keeps no more of a name

/// Shell patterns, of which any one may match. docs/reference/production/configuration.md says what each kind is
/// matched against.
struct ProcessPatterns {
  std::vector<std::string> units;
  std::vector<std::string> containers;
  std::vector<std::string> pods;
  std::vector<std::string> namespaces;
  std::vector<std::string> workloads;
  std::vector<std::string> cgroups;
  std::vector<std::string> commands;

  [[nodiscard]] bool needs_cgroup() const;
  [[nodiscard]] bool empty() const { return !needs_cgroup() && commands.empty(); }
  [[nodiscard]] bool match(const Placement& place, const std::string& command) const;
  /// Whether a pattern could match a pod's or container's name that `place` lacks.
  [[nodiscard]] bool need_missing_name(const Placement& place) const;
};

enum class Admission : std::uint8_t {
  Admitted,
  Excluded,
  AwaitsName,  // left out, since the answer depends on a name that is not known
};

/// The include and exclude rules, which decide which processes of a scope are profiled.
struct ProcessRules {
  ProcessPatterns include;  // empty: all
  ProcessPatterns exclude;

  [[nodiscard]] bool empty() const { return include.empty() && exclude.empty(); }
  /// A process is not admitted if `exclude` depends on its cgroup or command and that is unknown.
  [[nodiscard]] Admission judge(const Placement& place, const std::string& command) const;
};

}  // namespace cfgprof
