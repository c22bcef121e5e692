#include "collect/process/process_rules.h"

#include <fnmatch.h>

#include <algorithm>

#include "collect/kubernetes/workload_name.h"

namespace cfgprof {
namespace {

/// A backslash is plain text, since systemd writes them in the names of units.
bool matches(const std::string& pattern, const std::string& text) {
  return pattern == text || ::fnmatch(pattern.c_str(), text.c_str(), FNM_NOESCAPE) == 0;
}

/// Also matches a name that was cut off at `length` against a pattern that spells it out in full.
bool matches_truncated(const std::string& pattern, const std::string& text, std::size_t length) {
  return matches(pattern, text) || (text.size() == length && pattern.starts_with(text));
}

bool matches_unit(const std::string& pattern, const std::string& unit) {
  return matches(pattern, unit) || matches(pattern + ".service", unit);
}

bool matches_container(const std::string& pattern, const std::string& container) {
  return matches_truncated(pattern, container, Placement::kContainerIdDigits);
}

bool matches_cgroup(const std::string& pattern, const std::string& cgroup) {
  return matches(pattern, cgroup) || matches(pattern + (pattern.ends_with('/') ? "*" : "/*"), cgroup + '/');
}

bool matches_command(const std::string& pattern, const std::string& command) {
  return matches_truncated(pattern, command, kMaxCommandNameBytes);
}

/// A workload's name is derived, so a pattern that spells out the true one matches even where that went wrong.
bool matches_workload(const std::string& pattern, const PodNames& names) {
  if (matches(pattern, names.workload)) return true;
  if (!names.is_static) {
    return may_belong_to(names.pod, pattern) ||
           std::ranges::any_of(likely_workloads_of(names.pod),
                               [&](const auto& name) { return matches(pattern, name); });
  }
  return names.workload == names.pod && names.pod.starts_with(pattern + '-');  // the node goes by another name
}

/// Whether some pattern may be meant for a name: it is not an id of at least `length` of `letters`.
bool any_is_name(const std::vector<std::string>& patterns, std::string_view letters, std::size_t length) {
  return std::ranges::any_of(patterns, [&](const std::string& pattern) {
    return pattern.size() < length || pattern.find_first_not_of(letters) != std::string::npos;
  });
}

template <typename Matcher>
bool any_matches(const std::vector<std::string>& patterns, const std::vector<std::string>& names, Matcher matcher) {
  return std::ranges::any_of(patterns, [&](const std::string& pattern) {
    return std::ranges::any_of(names, [&](const std::string& name) { return !name.empty() && matcher(pattern, name); });
  });
}

}  // namespace

bool ProcessPatterns::needs_cgroup() const {
  return !units.empty() || !containers.empty() || !pods.empty() || !namespaces.empty() || !workloads.empty() ||
         !cgroups.empty();
}

bool ProcessPatterns::match(const Placement& place, const std::string& command) const {
  if (const std::optional<PodNames>& names = place.names;
      names &&
      (any_matches(namespaces, {names->name_space}, matches) || any_matches(pods, {names->pod}, matches) ||
       std::ranges::any_of(workloads, [&](const std::string& each) { return matches_workload(each, *names); }) ||
       any_matches(containers, {names->container}, matches))) {
    return true;
  }
  return any_matches(units, place.units, matches_unit) ||
         any_matches(containers, place.containers, matches_container) || any_matches(pods, place.pods, matches) ||
         any_matches(cgroups, {place.cgroup}, matches_cgroup) || any_matches(commands, {command}, matches_command);
}

bool ProcessPatterns::need_missing_name(const Placement& place) const {
  const bool name_pods =
      !namespaces.empty() || !workloads.empty() || any_is_name(pods, "0123456789abcdef-", Placement::kMinPodIdLength);
  return (place.lacks_pod_name() && name_pods) ||
         (place.lacks_container_name() && any_is_name(containers, "0123456789abcdef", Placement::kContainerIdDigits));
}

Admission ProcessRules::judge(const Placement& place, const std::string& command) const {
  if (empty()) return Admission::Admitted;
  if ((place.cgroup.empty() && exclude.needs_cgroup()) || (command.empty() && !exclude.commands.empty()) ||
      exclude.match(place, command)) {
    return Admission::Excluded;
  }
  if (!include.empty() && !include.match(place, command)) {
    return include.need_missing_name(place) ? Admission::AwaitsName : Admission::Excluded;
  }
  return exclude.need_missing_name(place) ? Admission::AwaitsName : Admission::Admitted;
}

}  // namespace cfgprof
