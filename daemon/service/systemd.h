#pragma once

#include <chrono>
#include <optional>
#include <string_view>

namespace cfgprof {

// The daemon's side of sd_notify(3). It is one datagram, for which a release need not carry libsystemd.

/// Reports the daemon's state to systemd. Outside systemd it does nothing.
void notify_systemd(std::string_view state);

/// How long systemd waits for a sign of life, if it watches this process.
std::optional<std::chrono::microseconds> watchdog_limit();

}  // namespace cfgprof
