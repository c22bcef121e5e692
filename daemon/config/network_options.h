#pragma once

#include "daemon/network/settings.h"

namespace cfgprof {

/// As the file and the command line give them, with secrets still in their files.
struct NetworkOptions {
  std::optional<ListenAddress> listen;
  std::string token_file;
  ShippingSettings shipping;  // off while its URL is empty
  std::string password_file;
};

Result<ListenAddress> parse_listen(std::string_view text);
Result<std::string> parse_server_url(std::string_view text);
Result<Nanoseconds> parse_shipping_interval(std::string_view text);

/// Reads the secrets, from the files named or else from systemd's credentials.
Result<NetworkSettings> settle_network(const NetworkOptions& options, const std::string& database);

}  // namespace cfgprof
