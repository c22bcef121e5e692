#pragma once

#include "daemon/network/settings.h"

namespace cfgprof {

/// The network settings as the user gave them. Secrets are still only the names of their files.
struct NetworkOptions {
  std::optional<ListenAddress> listen;
  std::string token_file;
  ShippingSettings shipping;  // shipping is off if its URL is empty
  std::string password_file;
};

Result<ListenAddress> parse_listen(std::string_view text);
Result<std::string> parse_server_url(std::string_view text);

/// Checks the options and reads the secrets, from the named files or else from systemd's credentials.
Result<NetworkSettings> resolve_network_settings(const NetworkOptions& options, const std::string& database);

}  // namespace cfgprof
