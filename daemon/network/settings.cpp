#include "daemon/network/settings.h"

#include "base/bytes/byte_reader.h"
#include "base/bytes/byte_writer.h"

namespace cfgprof {

Bytes encode(const NetworkSettings& settings) {
  ByteWriter out;
  out.text(settings.database);
  out.write(settings.listen.has_value());
  if (settings.listen) {
    out.text(settings.listen->host);
    out.write(settings.listen->port);
  }
  out.write(settings.token.has_value());
  if (settings.token) out.text(*settings.token);
  out.write(settings.shipping.has_value());
  if (const auto& shipping = settings.shipping) {
    const ClickHouseAccess& server = shipping->server;
    for (const std::string* text : {&server.url, &server.user, &server.password, &server.ca_file}) out.text(*text);
    out.write(shipping->upload_code);
    out.write(shipping->interval);
    out.write(shipping->max_spool_bytes);
  }
  return out.take();
}

Result<NetworkSettings> decode_network_settings(ByteView bytes) {
  ByteReader in(bytes);
  NetworkSettings settings{.database = std::string(in.text("database"))};
  if (in.read<bool>("listen")) settings.listen = {std::string(in.text("host")), in.read<std::uint16_t>("port")};
  if (in.read<bool>("token")) settings.token = in.text("token");
  if (in.read<bool>("shipping")) {
    ShippingSettings& shipping = settings.shipping.emplace();
    ClickHouseAccess& server = shipping.server;
    for (std::string* text : {&server.url, &server.user, &server.password, &server.ca_file}) *text = in.text("server");
    shipping.upload_code = in.read<bool>("upload_code");
    shipping.interval = in.read<Nanoseconds>("interval");
    shipping.max_spool_bytes = in.read<std::uint64_t>("max_spool_bytes");
  }
  RETURN_IF_ERROR(in.status());
  return settings;
}

}  // namespace cfgprof
