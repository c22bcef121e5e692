#include "collect/process/process_rules.h"

#include <fnmatch.h>

#include <algorithm>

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

template <typename Matcher>
bool any_matches(const std::vector<std::string>& patterns, const std::vector<std::string>& names, Matcher matcher) {
  return std::ranges::any_of(patterns, [&](const std::string& pattern) {
    return std::ranges::any_of(names, [&](const std::string& name) { return !name.empty() && matcher(pattern, name); });
  });
}

}  // namespace

bool ProcessPatterns::needs_cgroup() const {
  return !units.empty() || !containers.empty() || !pods.empty() || !cgroups.empty();
}

bool ProcessPatterns::match(const Placement& place, const std::string& command) const {
  return any_matches(units, place.units, matches_unit) ||
         any_matches(containers, place.containers, matches_container) || any_matches(pods, place.pods, matches) ||
         any_matches(cgroups, {place.cgroup}, matches_cgroup) || any_matches(commands, {command}, matches_command);
}

bool ProcessRules::admit(const Placement& place, const std::string& command) const {
  if (empty()) return true;
  if ((place.cgroup.empty() && exclude.needs_cgroup()) || (command.empty() && !exclude.commands.empty())) return false;
  return !exclude.match(place, command) && (include.empty() || include.match(place, command));
}

}  // namespace cfgprof
