// Usage: fleet_hosts URL SPOOL HOSTS CPUS SHIPMENTS MINUTES-AGO BUSIEST-PROGRAM LIBRARY PROGRAM...
//
// Sends so many shipments of ten minutes for each host, as its daemon would, and prints the bytes that were sent.
// The first host goes through the file SPOOL, and uploads the code.

#include "busy_host.h"
#include "storage/ship/shipment_encoder.h"
#include "storage/ship/spool.h"

namespace cfgprof::bench {
namespace {

constexpr int kSlotsPerHost = 2;
constexpr std::chrono::minutes kLength{10};

Result<> ship_first_host(Host& model, TimeRange window, const std::string& path, ClickHouseClient& client) {
  ASSIGN_OR_RETURN(SqliteWriter store, SqliteWriter::open(path));
  ASSIGN_OR_RETURN(Spool spool, Spool::open(path));
  RETURN_IF_ERROR(spool.switch_shipping(true));
  RETURN_IF_ERROR(model.store_code(store));
  RETURN_IF_ERROR(store.add_batch({"first", "cfgprofd", "busy"}, 0, model.run_for(window)));
  RETURN_IF_ERROR(spool.pack_flushes());
  RETURN_IF_ERROR(spool.send_oldest([&](const EncodedInsert& insert) { return client.insert(insert); }));
  RETURN_IF_ERROR(spool.upload_pending_functions(client, true));
  RETURN_IF_ERROR(spool.upload_pending_code(&client));
  return {};
}

/// Returns the bytes that it sent.
Result<std::uint64_t> send(Shipment& shipment, const Batch& batch, ClickHouseClient& client) {
  shipment.totals = batch.totals;
  ShipmentEncoder encoder(shipment);
  for (const EvidenceGroup& group : batch.evidence.groups) encoder.add(group);
  std::uint64_t bytes = 0;
  for (const EncodedInsert& insert : encoder.finish()) {
    RETURN_IF_ERROR(client.insert(insert));
    bytes += insert.body.size();
  }
  return bytes;
}

Result<> generate(const std::vector<std::string>& words) {
  ASSIGN_OR_RETURN(const auto client, ClickHouseClient::open({.url = words[0]}));
  ASSIGN_OR_RETURN(std::vector<Binary> binaries, load_all(std::span(words).subspan(6)));
  Shipment shipment{.program = "cfgprofd", .source = "lookahead"};
  for (const Binary& binary : binaries) shipment.modules.push_back({binary.outline.module, binary.outline.code_hash});
  shipment.modules.push_back({kernel_module(), ""});
  Host model(std::move(binaries), std::stod(words[3]));

  const int hosts = std::stoi(words[2]);
  const int shipments = std::stoi(words[4]);
  const Timestamp now = std::chrono::system_clock::now();
  const Timestamp last_end = now - std::chrono::minutes(std::stoi(words[5]));
  RETURN_IF_ERROR(ship_first_host(model, {now - kLength, now}, words[1], *client));
  std::uint64_t bytes = 0;
  for (int host = 1; host < hosts; ++host) {
    shipment.host = fmt::format("host{}", host);
    shipment.run =
        fmt::format("{:016x}{:016x}", std::hash<std::string>()(shipment.host), now.time_since_epoch().count());
    const std::vector<double> slots = model.fill_slots(kSlotsPerHost);
    for (int number = 0; number < shipments; ++number) {
      const Timestamp end = last_end - (Nanoseconds(kLength) * host / hosts) - ((shipments - 1 - number) * kLength);
      shipment.window = {end - kLength, end};
      shipment.sequence = shipment.last_sequence = number;
      ASSIGN_OR_RETURN(const std::uint64_t sent,
                       send(shipment, model.run_for(shipment.window, shipment.host, slots), *client));
      bytes += sent;
    }
  }
  fmt::print("{}\n", bytes);
  return {};
}

}  // namespace
}  // namespace cfgprof::bench

int main(int argc, char** argv) {
  const cfgprof::Result<> done =
      argc < 10 ? cfgprof::fail("too few arguments") : cfgprof::bench::generate({argv + 1, argv + argc});
  if (!done) fmt::print(stderr, "fleet_hosts: {}\n", done.error().message);
  return done ? 0 : 1;
}
