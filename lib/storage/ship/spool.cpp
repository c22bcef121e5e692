#include "storage/ship/spool.h"

#include <fmt/format.h>

#include <algorithm>

#include "storage/clickhouse/uploaded_code.h"
#include "storage/ship/shipment_encoder.h"
#include "storage/ship/spool_limits.h"
#include "storage/ship/unshipped_flushes.h"
#include "storage/sqlite/schema.h"
#include "storage/sqlite/selected_evidence.h"

namespace cfgprof {
namespace {

constexpr std::int64_t kMaxPendingAtOnce = 500;
constexpr std::size_t kTargetCodeInsertBytes = std::size_t{4} << 20;

Result<> upload(Connection& database, ClickHouseClient& client, const PendingCode& code) {
  // The join finds all chunks or none, since retention clears a module's size before it deletes any.
  ASSIGN_OR_RETURN(
      const auto offsets,
      database.integers(
          "SELECT file_offset FROM code JOIN modules ON id = module AND code.file_size = modules.file_size "
          "WHERE id = ? AND identity = ? AND code.file_size = ? ORDER BY file_offset",
          {code.id, code.module.module.identity, sql_count(code.file_size)}));
  std::vector<CodeChunk> chunks;
  std::size_t bytes = 0;
  for (const std::int64_t offset : offsets) {
    Bytes& compressed = chunks.emplace_back(CodeChunk{.offset = static_cast<FileOffset>(offset)}).compressed;
    RETURN_IF_ERROR(database.each_row("SELECT bytes FROM code WHERE (module, file_size, file_offset) = (?, ?, ?)",
                                      {code.id, sql_count(code.file_size), offset},
                                      [&](const SqlRow& row) { compressed = row.copy_of_blob(0); }));
    if (compressed.empty()) return fail("the stored code of {} has just been replaced", code.module.module.path);
    bytes += compressed.size();
    if (bytes < kTargetCodeInsertBytes && offset != offsets.back()) continue;
    RETURN_IF_ERROR(client.insert(encode_code(code.module, code.file_size, offsets.size(), chunks)));
    chunks.clear();
    bytes = 0;
  }
  return {};
}

}  // namespace

Result<Spool> Spool::open(const std::string& path) {
  ASSIGN_OR_RETURN(Connection database, open_for_writing(path));
  // If a power cut undid a shipment that had been sent, its flushes would be packed again.
  RETURN_IF_ERROR(database.script("PRAGMA synchronous = FULL"));
  return Spool(std::move(database));
}

Result<> Spool::switch_shipping(bool on) {
  ASSIGN_OR_RETURN(const auto is_on, database_.integer("SELECT count(*) FROM shipping WHERE NOT paused"));
  if ((is_on != 0) == on) return {};
  return database_.transaction([&] {
    return database_.run(on ? "INSERT INTO shipping (id) VALUES (1) ON CONFLICT DO UPDATE SET paused = 0"
                            : "UPDATE shipping SET paused = 1");
  });
}

Result<std::uint64_t> Spool::waiting_samples() {
  return database_.integer(
      "SELECT (SELECT total(kept) FROM outbox) + (SELECT total(kept) FROM unshipped CROSS JOIN batches USING "
      "(time_window))");
}

Result<> Spool::pack_flushes() {
  while (true) {
    // Summing is slow, so do it in a read transaction, which does not block the collector.
    RETURN_IF_ERROR(database_.run("BEGIN"));
    auto oldest = UnshippedFlushes::oldest(database_);
    const auto inserts = oldest.and_then([](std::optional<UnshippedFlushes>& flushes) {
      return flushes ? flushes->encode() : std::vector<EncodedInsert>();
    });
    std::ignore = database_.run("ROLLBACK");  // fails only if SQLite has rolled back already
    if (!inserts) return Failure(inserts.error());
    const std::optional<UnshippedFlushes>& flushes = *oldest;
    if (!flushes) return {};
    RETURN_IF_ERROR(database_.transaction([&] { return flushes->replace_with(*inserts); }));
  }
}

Result<std::uint64_t> Spool::drop_over_size(std::uint64_t max_bytes) {
  return drop_shipments_over_size(database_, max_bytes);
}

Result<bool> Spool::send_oldest(const Send& send) {
  ASSIGN_OR_RETURN(const auto shipment, database_.find_integer("SELECT min(id) FROM outbox"));
  if (!shipment) return false;
  for (std::int64_t sent = 0;;) {
    // Copy the insert out: a read that stayed open while the server is slow would let the write-ahead log grow.
    std::optional<EncodedInsert> next;
    RETURN_IF_ERROR(database_.each_row(
        "SELECT id, target, body FROM outbox_inserts WHERE shipment = ? AND id > ? ORDER BY id LIMIT 1",
        {*shipment, sent}, [&](const SqlRow& row) {
          sent = row.integer(0);
          next = {row.text(1), row.copy_of_blob(2)};
        }));
    if (!next) break;
    RETURN_IF_ERROR(send(*next));
  }
  RETURN_IF_ERROR(database_.transaction([&] { return database_.run("DELETE FROM outbox WHERE id = ?", {*shipment}); }));
  return true;
}

Result<std::vector<PendingCode>> Spool::pending_code() {
  std::vector<PendingCode> all;
  RETURN_IF_ERROR(database_.each_row(
      fmt::format("SELECT {}, id, code_hash, file_size FROM outbox_code JOIN modules ON id = module LIMIT ?",
                  kModuleColumns),
      {kMaxPendingAtOnce},
      [&](const SqlRow& row) { all.push_back({row.integer(5), {module_in(row), row.text(6)}, row.count(7)}); }));
  return all;
}

Result<bool> Spool::upload_pending_code(ClickHouseClient* client) {
  ASSIGN_OR_RETURN(const std::vector<PendingCode> builds, pending_code());
  if (builds.empty()) return false;
  Result<bool> outcome = true;
  if (client != nullptr) {
    std::vector<std::uint64_t> keys;
    keys.reserve(builds.size());
    for (const PendingCode& build : builds) keys.push_back(module_key(build.module));
    ASSIGN_OR_RETURN(auto uploaded, uploaded_files(*client, keys));
    for (const PendingCode& build : builds) {
      // Only a larger copy of a build replaces the server's, since it has the symbols.
      if (uploaded[module_key(build.module)].size >= build.file_size) continue;
      const Result<> sent = upload(database_, *client, build);
      if (sent) continue;
      // A refused build must not block the others. Its next shipment queues it again.
      outcome = Failure(sent.error());
      if (!is_refusal(sent.error())) return outcome;
    }
  }
  RETURN_IF_ERROR(remove_pending(builds));
  return outcome;
}

Result<> Spool::remove_pending(std::span<const PendingCode> codes) {
  return database_.transaction([&]() -> Result<> {
    for (const PendingCode& code : codes) {
      // A build stays queued if its code was completed or replaced since `pending_code` listed it.
      RETURN_IF_ERROR(
          database_.run("DELETE FROM outbox_code WHERE module = ?1 AND ?2 = (SELECT coalesce(file_size, 0) FROM "
                        "modules WHERE id = ?1)",
                        {code.id, sql_count(code.file_size)}));
    }
    return {};
  });
}

Result<std::optional<SpoolSummary>> summarise_spool(const std::string& database, Timestamp now) {
  ASSIGN_OR_RETURN(Connection file, open_for_reading(database));
  std::optional<SpoolSummary> summary;
  RETURN_IF_ERROR(
      file.each_row("SELECT (SELECT min(first_end) FROM (SELECT first_end FROM outbox UNION ALL "
                    "SELECT end_time FROM unshipped CROSS JOIN windows ON id = time_window)) AS oldest, "
                    "(SELECT sum(bytes) FROM outbox), (SELECT lost FROM shipping) AS lost_samples "
                    "WHERE oldest NOT NULL OR lost_samples > 0 OR EXISTS (SELECT 1 FROM shipping WHERE NOT paused)",
                    {}, [&](const SqlRow& row) {
                      const Timestamp oldest = row.is_null(0) ? now : std::min(row.time(0), now);
                      summary = SpoolSummary{.lag = now - oldest, .bytes = row.count(1), .lost_samples = row.count(2)};
                    }));
  return summary;
}

}  // namespace cfgprof
