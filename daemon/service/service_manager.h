#pragma once

#include <optional>
#include <string_view>

#include "base/time.h"

namespace cfgprof {

/// Reports the daemon's state to systemd with sd_notify. Outside systemd it does nothing.
class ServiceManager {
 public:
  ServiceManager();

  /// Ends start-up or a reload. `status` is what `systemctl status` shows.
  static void ready(std::string_view status);
  static void reloading();
  static void stopping();

  /// Pings systemd's watchdog if a ping is due. Call it only from the main loop, so that a hang there is detected.
  void still_alive();

 private:
  std::optional<Nanoseconds> ping_interval_;
  Nanoseconds next_ping_{};
};

}  // namespace cfgprof
