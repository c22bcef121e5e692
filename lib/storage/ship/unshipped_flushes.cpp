#include "storage/ship/unshipped_flushes.h"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "storage/rows/packed_rows.h"
#include "storage/rows/stored_names.h"
#include "storage/sqlite/selected_evidence.h"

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
  RETURN_IF_ERROR(database_->each_row(
      "SELECT windows.id, batches.run, sequence, start_time, end_time FROM unshipped "
      "CROSS JOIN batches USING (time_window) CROSS JOIN windows ON windows.id = time_window "
      "ORDER BY batches.run, sequence",
      {}, [&](const SqlRow& row) -> Result<> {
        const TimeRange window{Timestamp(Nanoseconds(row.integer(3))), Timestamp(Nanoseconds(row.integer(4)))};
        if (windows_.empty()) {
          run_ = row.integer(1);
          shipment_.sequence = row.integer(2);
          first_end_ = window.end;
          // A flush is that long only if the machine slept, or its clock jumped.
          whole = {std::max(window.start, window.end - kMaxShipment), window.end};
        } else if (is_closed || row.integer(1) != run_ || window.start < whole.start ||
                   window.end - whole.start > kMaxShipment) {
          is_closed = true;
          return {};
        }
        windows_.push_back(row.integer(0));
        shipment_.last_sequence = row.integer(2);
        whole.end = std::max(whole.end, window.end);
        return {};
      }));
  window_list_ = fmt::format("[{}]", fmt::join(windows_, ","));
  return {};
}

Result<> UnshippedFlushes::read_run() {
  RETURN_IF_ERROR(database_->each_row(
      "SELECT name, program, host, (SELECT source FROM run_sources WHERE run = id AND usable ORDER BY rank) "
      "FROM runs WHERE id = ?",
      {run_}, [&](const SqlRow& row) -> Result<> {
        shipment_.run = row.text(0);
        shipment_.program = row.text(1);
        shipment_.host = row.text(2);
        shipment_.source = row.text(3);
        return {};
      }));
  return database_->each_row("SELECT name, value FROM run_facts WHERE run = ?", {run_},
                             [&](const SqlRow& row) -> Result<> {
                               shipment_.facts[row.text(0)] = row.text(1);
                               return {};
                             });
}

Result<> UnshippedFlushes::read_totals() {
  CollectionTotals& totals = shipment_.totals;
  RETURN_IF_ERROR(
      database_->each_row(fmt::format("SELECT kept, profiled_cpu, added_cpu FROM batches WHERE {}", kIsChosen),
                          {window_list_}, [&](const SqlRow& row) -> Result<> {
                            totals += {.kept = static_cast<std::uint64_t>(row.integer(0)),
                                       .profiled_cpu = Nanoseconds(row.integer(1)),
                                       .added_cpu = Nanoseconds(row.integer(2))};
                            return {};
                          }));
  return database_->each_row(
      fmt::format("SELECT category, name, count FROM batches JOIN batch_counts ON batch = id WHERE {}", kIsChosen),
      {window_list_}, [&](const SqlRow& row) -> Result<> {
        for (const CountCategory& category : kCountCategories) {
          if (category.name == row.text(0)) (totals.*category.counts)[row.text(1)] += row.integer(2);
        }
        return {};
      });
}

Result<> UnshippedFlushes::read_modules() {
  RETURN_IF_ERROR(database_->each_row(
      fmt::format("SELECT {0}, id, code_hash FROM modules WHERE id IN (SELECT module FROM evidence WHERE {1} "
                  "UNION SELECT other_module FROM evidence WHERE {1}) ORDER BY id",
                  kModuleColumns, kIsChosen),
      {window_list_}, [&](const SqlRow& row) -> Result<> {
        modules_.push_back(row.integer(4));
        shipment_.modules.push_back({module_in(row), row.text(5)});
        return {};
      }));
  // A build's earlier paths follow as further entries, which no row refers to.
  for (std::size_t i = 0; i < modules_.size(); ++i) {
    ShippedModule other = shipment_.modules[i];
    const std::string latest = other.module.path;
    RETURN_IF_ERROR(database_->each_row("SELECT path FROM module_paths WHERE module = ? AND path <> ?",
                                        {modules_[i], latest}, [&](const SqlRow& row) -> Result<> {
                                          other.module.path = row.text(0);
                                          shipment_.modules.push_back(other);
                                          return {};
                                        }));
  }
  return {};
}

Result<> UnshippedFlushes::each_group(const Spool::GroupVisitor& visit) const {
  return database_->each_row(fmt::format("SELECT DISTINCT series FROM evidence WHERE {}", kIsChosen), {window_list_},
                             [&](const SqlRow& row) { return sum_series(row.integer(0)).map(visit); });
}

Result<EvidenceGroup> UnshippedFlushes::sum_series(std::int64_t series) const {
  Source source;
  RETURN_IF_ERROR(database_->each_row(fmt::format("SELECT {} FROM series WHERE id = ?", kSourceColumns), {series},
                                      [&](const SqlRow& row) -> Result<> {
                                        ASSIGN_OR_RETURN(source, source_in(*database_, row));
                                        return {};
                                      }));
  Labels labels;
  RETURN_IF_ERROR(database_->each_row("SELECT key, value FROM series_labels WHERE series = ?", {series},
                                      [&](const SqlRow& row) -> Result<> {
                                        labels[row.text(0)] = row.text(1);
                                        return {};
                                      }));

  const auto index = [&](std::int64_t module) {
    return module_index(std::ranges::lower_bound(modules_, module) - modules_.begin());
  };
  std::map<std::tuple<ModuleIndex, ModuleIndex, std::string>, PackedRowSum> parts;
  RETURN_IF_ERROR(database_->each_row(
      fmt::format("SELECT module, other_module, kind, packed FROM evidence INDEXED BY evidence_by_window "
                  "WHERE {} AND series = ?2",
                  kIsChosen),
      {window_list_, series}, [&](const SqlRow& row) -> Result<> {
        const std::string kind = row.text(2);
        PackedRowSum& sum = parts.try_emplace({index(row.integer(0)), index(row.integer(1)), kind}, kind).first->second;
        // A damaged row must not hold up all that follow. Readers of this file report it.
        std::ignore = sum.add(row.blob(3));
        return {};
      }));
  RowAccumulator rows;
  for (auto& [key, part] : parts) part.move_into(rows, std::get<0>(key), std::get<1>(key));
  return rows.take(std::move(source), std::move(labels));
}

}  // namespace cfgprof
