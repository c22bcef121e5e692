#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/result.h"

namespace cfgprof {

struct ListenAddress {
  std::string host;        // numeric
  std::uint16_t port = 0;  // 0 for any that is free

  [[nodiscard]] std::string url() const;
  [[nodiscard]] bool is_loopback() const;
};

/// HOST:PORT, :PORT or PORT. The host is loopback unless it is given, and no name is looked up.
Result<ListenAddress> parse_listen_address(std::string_view text);

/// Whether a request's Host header names this machine's loopback. A page that had its own name resolve to 127.0.0.1
/// would otherwise read the profile. Any port will do, since a tunnel changes it.
bool is_loopback_authority(std::string_view host_header);

}  // namespace cfgprof
