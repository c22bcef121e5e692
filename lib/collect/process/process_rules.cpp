#include "collect/process/process_rules.h"

#include <fnmatch.h>

#include <algorithm>

namespace cfgprof {
namespace {

/// A backslash is plain text, since systemd writes them in the names of units.
bool fits(const std::string& pattern, const std::string& text) {
  return pattern == text || ::fnmatch(pattern.c_str(), text.c_str(), FNM_NOESCAPE) == 0;
}

/// For names that are cut off at `length`, and patterns that may spell out more.
bool fits_start(const std::string& pattern, const std::string& text, std::size_t length) {
  return fits(pattern, text) || (text.size() == length && pattern.starts_with(text));
}

bool fits_unit(const std::string& pattern, const std::string& unit) {
  return fits(pattern, unit) || fits(pattern + ".service", unit);
}

bool fits_container(const std::string& pattern, const std::string& container) {
  return fits_start(pattern, container, Placement::kContainerIdDigits);
}

bool fits_cgroup(const std::string& pattern, const std::string& cgroup) {
  return fits(pattern, cgroup) || fits(pattern + (pattern.ends_with('/') ? "*" : "/*"), cgroup + '/');
}

bool fits_command(const std::string& pattern, const std::string& command) {
  return fits_start(pattern, command, kCommandBytes);
}

template <typename Fits>
bool any_fit(const std::vector<std::string>& patterns, const std::vector<std::string>& names, Fits fit) {
  return std::ranges::any_of(patterns, [&](const std::string& pattern) {
    return std::ranges::any_of(names, [&](const std::string& name) { return !name.empty() && fit(pattern, name); });
  });
}

}  // namespace

bool ProcessPatterns::needs_cgroup() const {
  return !units.empty() || !containers.empty() || !pods.empty() || !cgroups.empty();
}

bool ProcessPatterns::match(const Placement& place, const std::string& command) const {
  return any_fit(units, place.units, fits_unit) || any_fit(containers, place.containers, fits_container) ||
         any_fit(pods, place.pods, fits) || any_fit(cgroups, {place.cgroup}, fits_cgroup) ||
         any_fit(commands, {command}, fits_command);
}

bool ProcessRules::admit(const Placement& place, const std::string& command) const {
  if (empty()) return true;
  if ((place.cgroup.empty() && exclude.needs_cgroup()) || (command.empty() && !exclude.commands.empty())) return false;
  return !exclude.match(place, command) && (include.empty() || include.match(place, command));
}

}  // namespace cfgprof
