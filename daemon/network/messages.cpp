#include "daemon/network/messages.h"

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
  out.write(settings.ships());
  if (settings.ships()) {
    const ShippingSettings& shipping = settings.shipping;
    const ClickHouseAccess& server = shipping.server;
    for (const std::string* text : {&server.url, &server.user, &server.password, &server.ca_file}) out.text(*text);
    out.write(shipping.upload_code);
    out.write(shipping.interval);
    out.write(shipping.max_spool_bytes);
  }
  return out.take();
}

Result<NetworkSettings> decode_network_settings(ByteView bytes) {
  ByteReader in(bytes);
  NetworkSettings settings{.database = std::string(in.text("database"))};
  if (in.read<bool>("listen")) settings.listen = {std::string(in.text("host")), in.read<std::uint16_t>("port")};
  if (in.read<bool>("token")) settings.token = in.text("token");
  if (in.read<bool>("shipping")) {
    ShippingSettings& shipping = settings.shipping;
    ClickHouseAccess& server = shipping.server;
    for (std::string* text : {&server.url, &server.user, &server.password, &server.ca_file}) *text = in.text("server");
    shipping.upload_code = in.read<bool>("upload_code");
    shipping.interval = in.read<Nanoseconds>("interval");
    shipping.max_spool_bytes = in.read<std::uint64_t>("max_spool_bytes");
  }
  RETURN_IF_ERROR(in.status());
  return settings;
}

// Both ends are the same program, so values are sent in their memory layout.
Bytes encode(const CollectorState& state) {
  ByteWriter out;
  out.write(state.alive_at);
  out.write(state.paused);
  out.write(state.storing);
  out.text(state.source ? name_of(*state.source) : "");
  out.write(state.overhead_limit);
  out.write(state.stored_until);
  out.write(state.totals.kept);
  out.write(state.totals.profiled_cpu);
  out.write(state.totals.added_cpu);
  for (const NamedCounts* counts : {&state.totals.dropped, &state.totals.stack_ends}) {
    out.varint(counts->size());
    for (const auto& [reason, count] : *counts) {
      out.text(reason);
      out.write(count);
    }
  }
  return out.take();
}

Result<CollectorState> decode_collector_state(ByteView bytes) {
  ByteReader in(bytes);
  CollectorState state{.alive_at = in.read<Nanoseconds>("alive_at"),
                       .paused = in.read<bool>("paused"),
                       .storing = in.read<bool>("storing"),
                       .source = source_kind_named(in.text("source")),
                       .overhead_limit = in.read<double>("overhead_limit"),
                       .stored_until = Timestamp(in.read<Nanoseconds>("stored_until")),
                       .totals = {.kept = in.read<std::uint64_t>("kept"),
                                  .profiled_cpu = in.read<Nanoseconds>("profiled_cpu"),
                                  .added_cpu = in.read<Nanoseconds>("added_cpu")}};
  for (NamedCounts* counts : {&state.totals.dropped, &state.totals.stack_ends}) {
    for (std::size_t left = in.count("reasons"); left > 0 && in.ok(); --left) {
      const std::string reason(in.text("reason"));
      (*counts)[reason] = in.read<std::uint64_t>("count");
    }
  }
  RETURN_IF_ERROR(in.status());
  return state;
}

}  // namespace cfgprof
