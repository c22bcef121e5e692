#include "daemon/config/setting_values.h"

#include <algorithm>
#include <charconv>

#include "collect/process/cgroup_paths.h"
#include "collect/process/process_rules.h"
#include "options/time_values.h"
#include "options/values.h"
#include "storage/clickhouse/access.h"

namespace cfgprof {
namespace {

using namespace std::chrono_literals;

struct Quantity {
  double number = 0;  // zero if there is none
  std::string unit;
};

Quantity split_quantity(std::string_view text) {
  const std::string tidy = tidied(text);
  Quantity quantity;
  quantity.unit = tidied(std::from_chars(tidy.data(), tidy.data() + tidy.size(), quantity.number).ptr);
  return quantity;
}

/// The length of the shortest name that a shell pattern matches.
std::size_t shortest_match(std::string_view pattern) {
  std::size_t length = 0;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    if (pattern[at] != '*') ++length;
    if (const std::size_t end = pattern.find(']', at + 2); pattern[at] == '[' && end != std::string_view::npos)
      at = end;
  }
  return length;
}

}  // namespace

Result<Nanoseconds> parse_interval(std::string_view text) {
  ASSIGN_OR_RETURN(const Nanoseconds interval, parse_duration(text));
  if (interval < 100ms || interval > 1h) return fail("the interval must be from 100ms to 1h");
  return interval;
}

Result<Nanoseconds> parse_tick_limit(std::string_view text) {
  const auto [number, unit] = split_quantity(text);
  const bool valid = (unit.empty() || unit == "us" || unit == "µs") && number >= 10 && number <= 80;
  if (!valid) return fail("'{}' is not a time from 10us to 80us", text);
  return Nanoseconds(static_cast<std::int64_t>(number * 1000));
}

Result<bool> parse_switch(std::string_view text) { return Choices<bool>{{"true", true}, {"false", false}}(text); }

Result<ListenAddress> parse_listen(std::string_view text) { return parse_listen_address(tidied(text)); }

Result<std::string> parse_server_url(std::string_view text) {
  ASSIGN_OR_RETURN(std::string url, parse_name(text));
  RETURN_IF_ERROR(check_clickhouse_url(url));
  return url;
}

Result<Nanoseconds> parse_max_age(std::string_view text) {
  // Taking "30" for seconds would delete a month's samples.
  if (split_quantity(text).unit.empty()) return fail("'{}' needs a unit, as in \"30d\"", text);
  ASSIGN_OR_RETURN(const Nanoseconds age, parse_duration(text));
  if (age < 1h) return fail("the age must be at least 1h; m stands for minutes");
  return age;
}

Result<std::uint64_t> parse_max_size(std::string_view text) {
  const Choices<double> units{{"", 1},        {"b", 1},       {"kb", 1e3},     {"ki", 0x1p10},  {"kib", 0x1p10},
                              {"m", 1e6},     {"mb", 1e6},    {"mi", 0x1p20},  {"mib", 0x1p20}, {"g", 1e9},
                              {"gb", 1e9},    {"gi", 0x1p30}, {"gib", 0x1p30}, {"t", 1e12},     {"tb", 1e12},
                              {"ti", 0x1p40}, {"tib", 0x1p40}};
  const auto [number, unit] = split_quantity(text);
  const double bytes = number * units(unit).value_or(0);
  const bool valid = bytes >= 1e7 && bytes <= 1e14;
  if (!valid) return fail(R"('{}' is not a size from 10MB to 100TB, such as "500MB" or "2GiB")", text);
  return static_cast<std::uint64_t>(bytes);
}

Result<std::string> parse_name_pattern(std::string_view text) {
  if (text.find_first_of("/,") != std::string_view::npos) {
    return fail(R"('{}' is not one name. Write several as ["a", "b"], and a path under cgroups)", text);
  }
  return parse_name(text);
}

Result<std::string> parse_command_pattern(std::string_view text) {
  if (text.find('/') != std::string_view::npos) {
    return fail("'{}' is a path. Give the name alone, as `ps -o comm` shows it", text);
  }
  ASSIGN_OR_RETURN(std::string pattern, parse_name_pattern(text));
  if (pattern.find_first_of("*?[") < kMaxCommandNameBytes && shortest_match(pattern) > kMaxCommandNameBytes) {
    return fail(
        "'{}' can never match, since the kernel keeps only the first {} bytes of a name. Give those, as `ps -o comm` "
        "shows them",
        text, kMaxCommandNameBytes);
  }
  return pattern;
}

Result<std::string> parse_kubernetes_pattern(std::string_view text) {
  ASSIGN_OR_RETURN(std::string pattern, parse_name(tidied(text)));
  if (pattern.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-.*?[]!") != std::string::npos) {
    return fail(
        R"('{}' is not a name in Kubernetes, which has only letters, digits, - and dots. Give it without its kind or )"
        R"(namespace, and write several as ["a", "b"])",
        text);
  }
  return pattern;
}

Result<std::string> parse_pod_pattern(std::string_view text) {
  std::string pattern = tidied(text);
  if (pattern.find_first_not_of("0123456789abcdef-_*?[]!") == std::string::npos)
    std::ranges::replace(pattern, '_', '-');
  return parse_kubernetes_pattern(pattern);
}

Result<std::string> parse_cgroup_pattern(std::string_view text) {
  constexpr std::string_view kMountPoint = "/sys/fs/cgroup";
  ASSIGN_OR_RETURN(std::string path, parse_name(text));
  if (is_within(path, kMountPoint)) path.erase(0, kMountPoint.size());
  return path.starts_with('/') ? path : '/' + path;
}

}  // namespace cfgprof
