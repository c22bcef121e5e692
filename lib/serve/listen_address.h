#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/files/file.h"

namespace cfgprof {

/// Where a server listens.
struct ListenAddress {
  std::string host;        // numeric
  std::uint16_t port = 0;  // 0 for any that is free

  [[nodiscard]] std::string url() const;
  [[nodiscard]] bool is_loopback() const;
};

/// HOST:PORT, :PORT or PORT. The host is loopback unless it is given, and no name is looked up.
Result<ListenAddress> parse_listen_address(std::string_view text);

struct ListeningSocket {
  FileDescriptor socket;
  ListenAddress address;  // with the port that the kernel chose
};

Result<ListeningSocket> listen_on(const ListenAddress& address);

/// Whether a request's Host header names this machine's loopback. This stops DNS rebinding, in which a
/// hostile page has its own name resolve to 127.0.0.1. Any port will do, since a tunnel changes it.
bool is_loopback_authority(std::string_view host_header);

}  // namespace cfgprof
