#pragma once

#include <optional>
#include <string>

#include "base/bytes/bytes.h"
#include "serve/listen_address.h"
#include "storage/ship/shipper.h"

namespace cfgprof {

/// The network child's configuration. It holds secrets, so it must never be logged or put on a command line.
struct NetworkSettings {
  std::string database;
  std::optional<ListenAddress> listen;
  std::optional<std::string> token;
  std::optional<ShippingSettings> shipping;

  [[nodiscard]] bool needs_child() const { return listen || shipping; }
};

Bytes encode(const NetworkSettings& settings);
Result<NetworkSettings> decode_network_settings(ByteView bytes);

}  // namespace cfgprof
