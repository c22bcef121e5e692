#pragma once

#include <optional>
#include <string_view>

#include "base/time.h"

namespace cfgprof {

/// What the daemon tells systemd. Without a service manager, none of it does anything.
class ServiceManager {
 public:
  ServiceManager();

  /// Ends start-up or a reload. `status` is what `systemctl status` shows.
  static void ready(std::string_view status);
  static void reloading();
  static void stopping();

  /// Pings the watchdog if that is due. Call it only from the loop whose life it vouches for.
  void still_alive();

 private:
  std::optional<Nanoseconds> ping_interval_;
  Nanoseconds next_ping_{};
};

}  // namespace cfgprof
