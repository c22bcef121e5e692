#include "storage/ship/spool.h"

#include <fmt/format.h>

#include "storage/ship/spool_limits.h"
#include "storage/ship/unshipped_flushes.h"
#include "storage/sqlite/schema.h"
#include "storage/sqlite/selected_evidence.h"

namespace cfgprof {
namespace {

constexpr const char* kLostReason = "spool-full";
constexpr std::int64_t kMaxPendingAtOnce = 500;

/// A shipment that is ready to be stored in the outbox.
struct EncodedShipment {
  UnshippedFlushes flushes;
  std::int64_t reported_losses = 0;  // samples lost earlier that it counts as dropped: the column `lost_told`
  std::vector<EncodedInsert> inserts;
};

Result<std::optional<EncodedShipment>> encode_oldest(Connection& database, const Spool::Encode& encode) {
  ASSIGN_OR_RETURN(std::optional<UnshippedFlushes> flushes, UnshippedFlushes::oldest(database));
  if (!flushes) return std::nullopt;
  ASSIGN_OR_RETURN(const auto unreported, database.integer("SELECT ifnull(sum(lost - lost_told), 0) FROM shipping"));
  if (unreported > 0) flushes->shipment().totals.dropped[kLostReason] += unreported;
  ASSIGN_OR_RETURN(auto inserts, encode(flushes->shipment(),
                                        [&](const Spool::GroupVisitor& visit) { return flushes->each_group(visit); }));
  return EncodedShipment{std::move(*flushes), unreported, std::move(inserts)};
}

Result<> store_packed(Connection& database, EncodedShipment& packed) {
  for (const std::int64_t window : packed.flushes.windows()) {
    ASSIGN_OR_RETURN(const auto taken,
                     database.find_integer("DELETE FROM unshipped WHERE time_window = ? RETURNING 1", {window}));
    if (!taken) return fail_with_code(EAGAIN, "a flush was deleted while it was being packed");
  }
  std::int64_t bytes = 0;
  for (const EncodedInsert& insert : packed.inserts) bytes += std::ssize(insert.body);
  ASSIGN_OR_RETURN(const auto id,
                   database.integer("INSERT INTO outbox VALUES (NULL, ?, ?, ?, ?) RETURNING id",
                                    {sql_time(packed.flushes.first_end()),
                                     sql_count(packed.flushes.shipment().totals.kept), packed.reported_losses, bytes}));
  for (const EncodedInsert& insert : packed.inserts) {
    RETURN_IF_ERROR(
        database.run("INSERT INTO outbox_inserts VALUES (NULL, ?, ?, ?)", {id, insert.target, ByteView(insert.body)}));
  }
  for (const std::int64_t module : packed.flushes.modules()) {
    RETURN_IF_ERROR(database.run("INSERT OR IGNORE INTO outbox_code SELECT id FROM modules WHERE id = ?", {module}));
  }
  return database.run("UPDATE shipping SET lost_told = lost_told + ?", {packed.reported_losses});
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

Result<bool> Spool::pack(const Encode& encode) {
  // Summing is slow, so do it in a read transaction, which does not block the collector.
  RETURN_IF_ERROR(database_.run("BEGIN"));
  Result<std::optional<EncodedShipment>> encoded = encode_oldest(database_, encode);
  std::ignore = database_.run("ROLLBACK");  // fails only if SQLite has rolled back already
  ASSIGN_OR_RETURN(std::optional<EncodedShipment> packed, std::move(encoded));
  if (!packed) return false;
  RETURN_IF_ERROR(database_.transaction([&] { return store_packed(database_, *packed); }));
  return true;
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

Result<std::vector<std::int64_t>> Spool::chunk_offsets(const PendingCode& code) {
  // The join finds all chunks or none, since retention clears a module's size before it deletes any.
  return database_.integers(
      "SELECT file_offset FROM code JOIN modules ON id = module AND code.file_size = modules.file_size "
      "WHERE id = ? AND identity = ? AND code.file_size = ? ORDER BY file_offset",
      {code.id, code.module.module.identity, sql_count(code.file_size)});
}

Result<CodeChunk> Spool::chunk(const PendingCode& code, std::int64_t offset) {
  CodeChunk chunk{.offset = static_cast<FileOffset>(offset)};
  RETURN_IF_ERROR(database_.each_row("SELECT bytes FROM code WHERE (module, file_size, file_offset) = (?, ?, ?)",
                                     {code.id, sql_count(code.file_size), offset},
                                     [&](const SqlRow& row) { chunk.compressed = row.copy_of_blob(0); }));
  if (chunk.compressed.empty()) return fail("the stored code of {} has just been replaced", code.module.module.path);
  return chunk;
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

}  // namespace cfgprof
