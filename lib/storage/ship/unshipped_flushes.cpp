#include "storage/ship/unshipped_flushes.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "storage/rows/packed_rows.h"
#include "storage/rows/stored_names.h"
#include "storage/ship/shipment_encoder.h"
#include "storage/sqlite/database_summary.h"
#include "storage/sqlite/selected_evidence.h"
#include "storage/sqlite/stored_stacks.h"

namespace cfgprof {
namespace {

constexpr std::string_view kIsChosen = "time_window IN (SELECT value FROM json_each(?1))";

}  // namespace

Result<std::optional<UnshippedFlushes>> UnshippedFlushes::oldest(Connection& database) {
  UnshippedFlushes flushes(database);
  RETURN_IF_ERROR(flushes.choose_windows());
  if (flushes.windows_.empty()) return std::nullopt;
  RETURN_IF_ERROR(flushes.read_run());
  RETURN_IF_ERROR(flushes.read_totals());
  RETURN_IF_ERROR(flushes.read_modules());
  return flushes;
}

Result<> UnshippedFlushes::choose_windows() {
  TimeRange& whole = shipment_.window;
  bool is_closed = false;
  RETURN_IF_ERROR(
      database_->each_row("SELECT windows.id, batches.run, sequence, start_time, end_time FROM unshipped "
                          "CROSS JOIN batches USING (time_window) CROSS JOIN windows ON windows.id = time_window "
                          "ORDER BY batches.run, sequence",
                          {}, [&](const SqlRow& row) {
                            const TimeRange window{row.time(3), row.time(4)};
                            if (windows_.empty()) {
                              run_ = row.integer(1);
                              shipment_.sequence = row.integer(2);
                              first_end_ = window.end;
                              // A flush exceeds kMaxShipmentSpan only if the machine slept, or its clock jumped.
                              whole = {std::max(window.start, window.end - kMaxShipmentSpan), window.end};
                            } else if (is_closed || row.integer(1) != run_ || window.start < whole.start ||
                                       window.end - whole.start > kMaxShipmentSpan) {
                              is_closed = true;
                              return;
                            }
                            windows_.push_back(row.integer(0));
                            shipment_.last_sequence = row.integer(2);
                            whole.end = std::max(whole.end, window.end);
                          }));
  window_list_ = fmt::format("[{}]", fmt::join(windows_, ","));
  return {};
}

Result<> UnshippedFlushes::read_run() {
  RETURN_IF_ERROR(database_->each_row(
      "SELECT name, program, host, (SELECT source FROM run_sources WHERE run = id AND usable ORDER BY rank) "
      "FROM runs WHERE id = ?",
      {run_}, [&](const SqlRow& row) {
        shipment_.run = row.text(0);
        shipment_.program = row.text(1);
        shipment_.host = row.text(2);
        shipment_.source = row.text(3);
      }));
  return database_->each_row("SELECT name, value FROM run_facts WHERE run = ?", {run_},
                             [&](const SqlRow& row) { shipment_.facts[row.text(0)] = row.text(1); });
}

Result<> UnshippedFlushes::read_totals() {
  ASSIGN_OR_RETURN(shipment_.totals, sum_batches(*database_, kIsChosen, {window_list_}));
  ASSIGN_OR_RETURN(reported_losses_, database_->integer("SELECT ifnull(sum(lost - lost_told), 0) FROM shipping"));
  if (reported_losses_ > 0) shipment_.totals.dropped["spool-full"] += reported_losses_;
  return {};
}

Result<> UnshippedFlushes::read_modules() {
  RETURN_IF_ERROR(database_->each_row(
      fmt::format("SELECT {0}, id, code_hash FROM modules WHERE id IN (SELECT module FROM evidence WHERE {1} "
                  "UNION SELECT other_module FROM evidence WHERE {1} "
                  "UNION SELECT module FROM stacks JOIN stack_modules ON tree = stacks.id WHERE {1}) ORDER BY id",
                  kModuleColumns, kIsChosen),
      {window_list_}, [&](const SqlRow& row) {
        modules_.push_back(row.integer(5));
        shipment_.modules.push_back({module_in(row), row.text(6)});
      }));
  // A build's earlier paths follow as further entries, which no row refers to.
  for (std::size_t i = 0; i < modules_.size(); ++i) {
    ShippedModule other = shipment_.modules[i];
    const std::string latest = other.module.path;
    RETURN_IF_ERROR(database_->each_row("SELECT path FROM module_paths WHERE module = ? AND path <> ?",
                                        {modules_[i], latest}, [&](const SqlRow& row) {
                                          other.module.path = row.text(0);
                                          shipment_.modules.push_back(other);
                                        }));
  }
  return {};
}

Result<std::vector<EncodedInsert>> UnshippedFlushes::encode() {
  ShipmentEncoder encoder(shipment_);
  ASSIGN_OR_RETURN(
      const auto all_series,
      database_->integers(
          fmt::format("SELECT series FROM evidence WHERE {0} UNION SELECT series FROM stacks WHERE {0}", kIsChosen),
          {window_list_}));
  for (const std::int64_t series : all_series) {
    ASSIGN_OR_RETURN(const EvidenceGroup group, sum_series(series));
    encoder.add(group);
    note_functions(group);
  }
  return encoder.finish();
}

Result<EvidenceGroup> UnshippedFlushes::sum_series(std::int64_t series) const {
  EvidenceGroup group;
  RETURN_IF_ERROR(database_->each_row(fmt::format("SELECT {} FROM series WHERE id = ?", kSourceColumns), {series},
                                      [&](const SqlRow& row) -> Result<> {
                                        ASSIGN_OR_RETURN(group.source, source_in(*database_, row));
                                        return {};
                                      }));
  RETURN_IF_ERROR(database_->each_row("SELECT key, value FROM series_labels WHERE series = ?", {series},
                                      [&](const SqlRow& row) { group.labels[row.text(0)] = row.text(1); }));

  std::map<RowSet, PackedRowSum> sums;
  RETURN_IF_ERROR(database_->each_row(
      fmt::format("SELECT module, other_module, kind, packed FROM evidence INDEXED BY evidence_by_window "
                  "WHERE {} AND series = ?2",
                  kIsChosen),
      {window_list_, series}, [&](const SqlRow& row) {
        // A damaged row is skipped, so that it cannot block all later shipments. Readers of this file report it.
        const std::optional<RowKind> kind = row_kind_named(row.text(2));
        if (!kind) return;
        const RowSet set{index_of_id(row.integer(0)), index_of_id(row.integer(1)), *kind};
        std::ignore = sums.try_emplace(set, set).first->second.add(row.blob(3));
      }));
  for (auto& [set, sum] : sums) sum.append_to(group);
  ASSIGN_OR_RETURN(group.stacks, sum_stacks(series));
  return group;
}

Result<StackTree> UnshippedFlushes::sum_stacks(std::int64_t series) const {
  StackSum sum(kMaxRolledUpFrames);
  RETURN_IF_ERROR(database_->each_row(fmt::format("SELECT id, packed FROM stacks WHERE {} AND series = ?2", kIsChosen),
                                      {window_list_, series}, [&](const SqlRow& row) -> Result<> {
                                        ASSIGN_OR_RETURN(std::vector<ModuleIndex> modules,
                                                         modules_of_stacks(*database_, row.integer(0)));
                                        for (ModuleIndex& module : modules)
                                          module = index_of_id(sql_count(index_of(module)));
                                        // A damaged tree is skipped, as a damaged row is.
                                        if (const Result<StackTree> tree = unpack_stacks(row.blob(1), modules))
                                          sum.add(*tree);
                                        return {};
                                      }));
  return sum.take_rolled_up();
}

ModuleIndex UnshippedFlushes::index_of_id(std::int64_t module) const {
  return module_index(std::ranges::lower_bound(modules_, module) - modules_.begin());
}

void UnshippedFlushes::note_functions(const EvidenceGroup& group) {
  const auto note = [&](CodeLocation at) {
    const ModuleKind kind = shipment_.modules.at(index_of(at.module)).module.kind;
    if (kind == ModuleKind::Kernel || kind == ModuleKind::Jit) functions_.insert({at.module, slot_holding(at.offset)});
  };
  for_each_flat_row(group, [&](const RowSet& set, const FlatRow& row) {
    note({set.module, row.first});
    note({set.other_module, row.second});
  });
  for (const StackFrame& frame : group.stacks.frames) {
    if (frame.kind == FrameKind::Code) note(frame.at);
  }
}

Result<> UnshippedFlushes::replace_with(std::span<const EncodedInsert> inserts) const {
  for (const std::int64_t window : windows_) {
    ASSIGN_OR_RETURN(const auto taken,
                     database_->find_integer("DELETE FROM unshipped WHERE time_window = ? RETURNING 1", {window}));
    if (!taken) return fail_with_code(EAGAIN, "a flush was deleted while it was being packed");
  }
  std::int64_t bytes = 0;
  for (const EncodedInsert& insert : inserts) bytes += std::ssize(insert.body);
  ASSIGN_OR_RETURN(const auto id, database_->integer("INSERT INTO outbox VALUES (NULL, ?, ?, ?, ?) RETURNING id",
                                                     {sql_time(first_end_), sql_count(shipment_.totals.kept),
                                                      reported_losses_, bytes}));
  for (const EncodedInsert& insert : inserts) {
    RETURN_IF_ERROR(database_->run("INSERT INTO outbox_inserts VALUES (NULL, ?, ?, ?)",
                                   {id, insert.target, ByteView(insert.body)}));
  }
  for (const std::int64_t module : modules_) {
    RETURN_IF_ERROR(database_->run("INSERT OR IGNORE INTO outbox_code SELECT id FROM modules WHERE id = ?", {module}));
  }
  const std::int64_t day = std::chrono::floor<std::chrono::days>(shipment_.window.start).time_since_epoch().count();
  for (const auto [module, start] : functions_) {
    RETURN_IF_ERROR(
        database_->run("INSERT INTO outbox_functions SELECT module, start, ? FROM functions "
                       "WHERE module = ? AND start = ? ON CONFLICT DO UPDATE SET day = max(day, excluded.day)",
                       {day, modules_[index_of(module)], sql_count(raw(start))}));
  }
  return database_->run("UPDATE shipping SET lost_told = lost_told + ?", {reported_losses_});
}

}  // namespace cfgprof
