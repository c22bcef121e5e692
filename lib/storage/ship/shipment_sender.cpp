#include "storage/ship/shipment_sender.h"

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "base/bytes/compression.h"
#include "base/log.h"
#include "storage/rows/row_encoding.h"

namespace cfgprof {
namespace {

constexpr std::size_t kMaxInsertBytes = std::size_t{64} << 20;

// These parse a row that ShipmentEncoder wrote, and return an SQL condition that finds it, or a longer copy of it.

std::string read_shipment_key(ByteReader& in) {
  const std::string run = sql_text(in.text("run"));
  const auto sequence = in.read<std::uint64_t>("sequence");
  const auto last_sequence = in.read<std::uint64_t>("last_sequence");
  const auto start = in.read<std::int64_t>("start_time");
  in.skip(sizeof(std::int64_t), "end_time");
  return fmt::format("start_time = {} AND run = {} AND sequence = {} AND last_sequence >= {}", start, run, sequence,
                     last_sequence);
}

std::string read_series_key(ByteReader& in) {
  const std::string shipment = read_shipment_key(in);
  const auto series = in.read<std::uint64_t>("series");
  for (const char* column : {"source", "event", "unit"}) in.text(column);
  in.skip(1, "mispredictions");
  for (const char* column : {"label_keys", "label_values"}) {
    for (std::uint64_t left = in.varint(column); left > 0 && in.ok(); --left) in.text(column);
  }
  return fmt::format("{} AND series = {}", shipment, series);
}

std::string read_stacks_key(ByteReader& in) {
  std::string series = read_series_key(in);
  in.skip(3 + sizeof(std::uint32_t) + sizeof(double), "the rest of the source, and the sums");
  in.take_array(in.varint("modules"), sizeof(std::uint64_t), "modules");
  in.text("packed");
  return series;
}

std::string read_evidence_key(ByteReader& in, bool is_of_version_1) {
  const std::string series = read_series_key(in);
  const std::optional<RowKind> kind = row_kind_numbered(in.read<std::uint8_t>("kind"));
  const auto module = in.read<std::uint64_t>("module");
  const auto other_module = in.read<std::uint64_t>("other_module");
  const auto region = in.read<std::uint16_t>("region");
  const auto piece = in.read<std::uint32_t>("piece");
  in.skip((2 * sizeof(std::uint32_t)) + sizeof(std::uint64_t) + sizeof(double), "upper halves and sums");
  for (const char* column : {"firsts", "seconds", "counts", "traces", "misses", "weights"}) {
    in.skip(in.varint(column) * sizeof(std::uint32_t), column);
  }
  if (!is_of_version_1) {
    in.skip(3, "covers_kernel, weighting and has_stacks");
    for (const char* column : {"first_highs", "second_highs"})
      in.take_array(in.varint(column), sizeof(std::uint32_t), column);
  }
  if (!kind) {
    in.reject("a row has an unknown kind");
    return {};
  }
  return fmt::format("kind = '{}' AND module = {} AND other_module = {} AND region = {} AND {} AND piece = {}",
                     name_of(*kind), module, other_module, region, series, piece);
}

std::string_view table_of(const EncodedInsert& insert) {
  return std::string_view(insert.target).substr(0, insert.target.find(' '));
}

/// An insert's rows go to one shard, in order, so if its last row has arrived, all have.
Result<std::string> key_of_last_row(const EncodedInsert& insert) {
  // A gzip stream ends with its uncompressed size.
  const ByteView body(insert.body);
  const auto size = ByteReader(body.last(std::min(body.size(), sizeof(std::uint32_t)))).read<std::uint32_t>("size");
  const std::string rows = gunzipped_start(as_text(body), std::min<std::size_t>(size, kMaxInsertBytes));
  ByteReader in(as_bytes(rows));
  std::string key;
  if (table_of(insert) == "shipments") {
    key = read_shipment_key(in);
  } else if (table_of(insert) == "stacks") {
    while (in.ok() && in.remaining() > 0) key = read_stacks_key(in);
  } else {
    // The outbox may still hold inserts for schema version 1, whose columns end sooner.
    const bool is_of_version_1 = insert.target.ends_with("weights)");
    while (in.ok() && in.remaining() > 0) key = read_evidence_key(in, is_of_version_1);
  }
  if (in.ok() && !key.empty()) return key;
  return fail("a shipment that waits in the database is damaged");
}

Result<bool> has_any_row(ClickHouseClient& client, std::string_view from) {
  bool found = false;
  RETURN_IF_ERROR(client.select(fmt::format("SELECT count() FROM {}", from),
                                [&](ByteReader& in) { found = in.read<std::uint64_t>("count") > 0; }));
  return found;
}

}  // namespace

Result<> ShipmentSender::send(const EncodedInsert& insert) {
  const bool is_summed = table_of(insert) != "modules";
  if (expects_repeats_ && is_summed) {
    ASSIGN_OR_RETURN(const bool arrived, has_arrived(insert));
    if (arrived) return {};
  }
  Result<> sent = client_->insert(insert);
  // An account that was set up for schema version 1 lacks this right, and must still be able to ship the rest.
  if (!sent && table_of(insert) == "stacks" && lacks_grant(sent.error())) {
    if (!std::exchange(has_warned_of_stacks_, true)) {
      log_warning("stacks are left out of shipments until the account may insert into the table stacks: {}",
                  sent.error().message);
    }
    return {};
  }
  // Inserts are sent in order, so none after the first missing one can be a resend.
  if (!sent || is_summed) expects_repeats_ = !sent;
  return sent;
}

Result<bool> ShipmentSender::has_arrived(const EncodedInsert& insert) {
  ASSIGN_OR_RETURN(const bool is_cluster,
                   has_any_row(*client_, fmt::format("system.tables WHERE database = {} AND name = 'evidence' AND "
                                                     "engine = 'Distributed'",
                                                     sql_text(client_->database()))));
  if (!is_cluster) return false;
  ASSIGN_OR_RETURN(const std::string key, key_of_last_row(insert));
  Result<bool> found = has_any_row(*client_, fmt::format("{} WHERE {}", client_->table(table_of(insert)), key));
  if (found || !lacks_grant(found.error())) return found;
  // An account that was set up for schema version 1 may lack the right to ask, and must still be able to ship.
  if (!std::exchange(has_warned_, true)) {
    log_warning("a shipment that is resent across a change of the shards may count twice: {}", found.error().message);
  }
  return false;
}

}  // namespace cfgprof
