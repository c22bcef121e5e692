#include "storage/ship/spool.h"

#include <fmt/format.h>

#include "storage/ship/spool_limits.h"
#include "storage/ship/unshipped_flushes.h"
#include "storage/sqlite/schema.h"
#include "storage/sqlite/selected_evidence.h"

namespace cfgprof {
namespace {

constexpr const char* kLostReason = "spool-full";
constexpr std::int64_t kOffersAtOnce = 500;

struct Packed {
  UnshippedFlushes flushes;
  std::int64_t lost_told = 0;
  std::vector<EncodedInsert> inserts;
};

Result<std::optional<Packed>> encode_oldest(Connection& database, const Spool::Encode& encode) {
  ASSIGN_OR_RETURN(std::optional<UnshippedFlushes> flushes, UnshippedFlushes::oldest(database));
  if (!flushes) return std::nullopt;
  ASSIGN_OR_RETURN(const auto untold, database.integer("SELECT ifnull(sum(lost - lost_told), 0) FROM shipping"));
  if (untold > 0) flushes->shipment().totals.dropped[kLostReason] += untold;
  ASSIGN_OR_RETURN(auto inserts, encode(flushes->shipment(),
                                        [&](const Spool::GroupVisitor& visit) { return flushes->each_group(visit); }));
  return Packed{std::move(*flushes), untold, std::move(inserts)};
}

Result<> store_packed(Connection& database, Packed& packed) {
  for (const std::int64_t window : packed.flushes.windows()) {
    ASSIGN_OR_RETURN(const auto taken,
                     database.find_integer("DELETE FROM unshipped WHERE time_window = ? RETURNING 1", {window}));
    if (!taken) return fail_with_code(EAGAIN, "a flush was deleted while it was being packed");
  }
  std::int64_t bytes = 0;
  for (const EncodedInsert& insert : packed.inserts) bytes += std::ssize(insert.body);
  ASSIGN_OR_RETURN(const auto id,
                   database.integer("INSERT INTO outbox VALUES (NULL, ?, ?, ?, ?) RETURNING id",
                                    {packed.flushes.first_end().time_since_epoch().count(),
                                     sql_count(packed.flushes.shipment().totals.kept), packed.lost_told, bytes}));
  for (const EncodedInsert& insert : packed.inserts) {
    RETURN_IF_ERROR(
        database.run("INSERT INTO outbox_inserts VALUES (NULL, ?, ?, ?)", {id, insert.target, ByteView(insert.body)}));
  }
  for (const std::int64_t module : packed.flushes.modules()) {
    RETURN_IF_ERROR(database.run("INSERT OR IGNORE INTO outbox_code SELECT id FROM modules WHERE id = ?", {module}));
  }
  return database.run("UPDATE shipping SET lost_told = lost_told + ?", {packed.lost_told});
}

}  // namespace

Result<Spool> Spool::open(const std::string& path) {
  ASSIGN_OR_RETURN(Connection database, open_for_writing(path));
  // If a power cut undid a shipment that had been sent, its flushes would be packed again.
  RETURN_IF_ERROR(database.script("PRAGMA synchronous = FULL"));
  return Spool(std::move(database));
}

Result<SpoolState> Spool::state_of(const std::string& path) {
  ASSIGN_OR_RETURN(Connection database, open_for_reading(path));
  SpoolState state;
  RETURN_IF_ERROR(
      database.each_row("SELECT (SELECT min(first_end) FROM (SELECT first_end FROM outbox UNION ALL "
                        "SELECT end_time FROM unshipped CROSS JOIN windows ON id = time_window)), "
                        "(SELECT sum(bytes) FROM outbox), (SELECT lost FROM shipping)",
                        {}, [&](const SqlRow& row) -> Result<> {
                          if (!row.is_null(0)) state.oldest = Timestamp(Nanoseconds(row.integer(0)));
                          state.bytes = row.integer(1);
                          state.lost_samples = row.integer(2);
                          return {};
                        }));
  return state;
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
  // Summing takes a while, so it holds no lock that the collector would wait for.
  RETURN_IF_ERROR(database_.run("BEGIN"));
  Result<std::optional<Packed>> encoded = encode_oldest(database_, encode);
  std::ignore = database_.run("ROLLBACK");  // fails only if SQLite has rolled back already
  ASSIGN_OR_RETURN(std::optional<Packed> packed, std::move(encoded));
  if (!packed) return false;
  RETURN_IF_ERROR(database_.transaction([&] { return store_packed(database_, *packed); }));
  return true;
}

Result<std::uint64_t> Spool::hold_size(std::uint64_t max_bytes) { return hold_outbox_size(database_, max_bytes); }

Result<bool> Spool::send_oldest(const Send& send) {
  ASSIGN_OR_RETURN(const auto shipment, database_.find_integer("SELECT min(id) FROM outbox"));
  if (!shipment) return false;
  for (std::int64_t sent = 0;;) {
    // A copy, since a read that stayed open while the server is slow would let the write-ahead log grow.
    std::optional<EncodedInsert> next;
    RETURN_IF_ERROR(database_.each_row(
        "SELECT id, target, body FROM outbox_inserts WHERE shipment = ? AND id > ? ORDER BY id LIMIT 1",
        {*shipment, sent}, [&](const SqlRow& row) -> Result<> {
          sent = row.integer(0);
          const ByteView body = row.blob(2);
          next = {row.text(1), {body.begin(), body.end()}};
          return {};
        }));
    if (!next) break;
    RETURN_IF_ERROR(send(*next));
  }
  RETURN_IF_ERROR(database_.transaction([&] { return database_.run("DELETE FROM outbox WHERE id = ?", {*shipment}); }));
  return true;
}

Result<std::vector<OfferedCode>> Spool::offered_code() {
  std::vector<OfferedCode> all;
  RETURN_IF_ERROR(database_.each_row(
      fmt::format("SELECT {}, id, code_hash, file_size FROM outbox_code JOIN modules ON id = module LIMIT ?",
                  kModuleColumns),
      {kOffersAtOnce}, [&](const SqlRow& row) -> Result<> {
        all.push_back({row.integer(4), {module_in(row), row.text(5)}, static_cast<std::uint64_t>(row.integer(6))});
        return {};
      }));
  return all;
}

Result<std::vector<FileOffset>> Spool::piece_offsets(const OfferedCode& code) {
  std::vector<FileOffset> offsets;
  // Retention clears a module's size before it deletes any piece.
  RETURN_IF_ERROR(database_.each_row(
      "SELECT file_offset FROM code JOIN modules ON id = module AND code.file_size = modules.file_size "
      "WHERE id = ? AND identity = ? AND code.file_size = ? ORDER BY file_offset",
      {code.id, code.module.module.identity, sql_count(code.file_size)}, [&](const SqlRow& row) -> Result<> {
        offsets.push_back(FileOffset{static_cast<std::uint64_t>(row.integer(0))});
        return {};
      }));
  return offsets;
}

Result<ShippedPiece> Spool::piece(const OfferedCode& code, FileOffset offset) {
  ShippedPiece piece{.offset = offset};
  RETURN_IF_ERROR(database_.each_row("SELECT bytes FROM code WHERE (module, file_size, file_offset) = (?, ?, ?)",
                                     {code.id, sql_count(code.file_size), sql_count(raw(offset))},
                                     [&](const SqlRow& row) -> Result<> {
                                       const ByteView bytes = row.blob(0);
                                       piece.compressed.assign(bytes.begin(), bytes.end());
                                       return {};
                                     }));
  if (piece.compressed.empty()) return fail("the stored code of {} has just been replaced", code.module.module.path);
  return piece;
}

Result<> Spool::settle(std::span<const OfferedCode> codes) {
  return database_.transaction([&]() -> Result<> {
    for (const OfferedCode& code : codes) {
      // Code that was completed since it was offered stays on offer.
      RETURN_IF_ERROR(
          database_.run("DELETE FROM outbox_code WHERE module = ?1 AND ?2 = (SELECT coalesce(file_size, 0) FROM "
                        "modules WHERE id = ?1)",
                        {code.id, sql_count(code.file_size)}));
    }
    return {};
  });
}

}  // namespace cfgprof
