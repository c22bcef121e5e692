#pragma once

#include <string_view>

#include "base/result.h"
#include "base/time.h"
#include "serve/listen_address.h"

namespace cfgprof {

// Parsers for the settings that only the daemon has. Each checks the setting's range.

/// The time between flushes, or between shipments.
Result<Nanoseconds> parse_interval(std::string_view text);
/// "40us", or a bare number of microseconds.
Result<Nanoseconds> parse_tick_limit(std::string_view text);
Result<bool> parse_switch(std::string_view text);
Result<ListenAddress> parse_listen(std::string_view text);
Result<std::string> parse_server_url(std::string_view text);
Result<Nanoseconds> parse_max_age(std::string_view text);
/// "500MB" or "1.5 GiB"; a bare number is bytes.
Result<std::uint64_t> parse_max_size(std::string_view text);

// Patterns for `ProcessRules`. A pattern that can never match is refused, since it would silently exclude nothing.

Result<std::string> parse_name_pattern(std::string_view text);
Result<std::string> parse_command_pattern(std::string_view text);
Result<std::string> parse_kubernetes_pattern(std::string_view text);
/// Accepts a name, or a UID, also as systemd spells it in a slice's name.
Result<std::string> parse_pod_pattern(std::string_view text);
/// Accepts a path as /proc/PID/cgroup shows it, or a folder below /sys/fs/cgroup.
Result<std::string> parse_cgroup_pattern(std::string_view text);

}  // namespace cfgprof
