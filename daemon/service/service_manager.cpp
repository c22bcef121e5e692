#include "daemon/service/service_manager.h"

#include <fmt/core.h>
#include <systemd/sd-daemon.h>

#include "base/clocks.h"
#include "base/text.h"

namespace cfgprof {
namespace {

void notify(const std::string& state) { ::sd_notify(0, state.c_str()); }

}  // namespace

ServiceManager::ServiceManager() {
  std::uint64_t microseconds = 0;
  if (::sd_watchdog_enabled(0, &microseconds) > 0) ping_interval_ = std::chrono::microseconds(microseconds / 4);
}

void ServiceManager::ready(std::string_view status) { notify("READY=1\nSTATUS=" + printable(status)); }

void ServiceManager::reloading() {
  const auto now = std::chrono::duration_cast<std::chrono::microseconds>(monotonic_time());
  notify(fmt::format("RELOADING=1\nMONOTONIC_USEC={}", now.count()));
}

void ServiceManager::stopping() { notify("STOPPING=1"); }

void ServiceManager::still_alive() {
  if (!ping_interval_ || monotonic_time() < next_ping_) return;
  notify("WATCHDOG=1");
  next_ping_ = monotonic_time() + *ping_interval_;
}

}  // namespace cfgprof
