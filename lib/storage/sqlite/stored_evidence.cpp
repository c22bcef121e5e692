#include "storage/sqlite/stored_evidence.h"

#include <map>

#include "storage/rows/evidence_sum.h"
#include "storage/sqlite/selected_evidence.h"

namespace cfgprof {
namespace {

/// A sum fails only over what is stored.
template <typename T>
Result<T> or_damaged(Connection& database, Result<T> summed) {
  if (!summed) return database.damaged(summed.error().message);
  return summed;
}

}  // namespace

Result<Evidence> sum_stored_evidence(Connection& database, const Selection& selection, const std::string& identity,
                                     EvidenceDetail detail, const CodePart* only) {
  ASSIGN_OR_RETURN(const auto id, database.integer("SELECT id FROM modules WHERE identity = ?", {identity}));
  SelectedEvidence selected(selection);
  if (detail == EvidenceDetail::SamplesOnly) {
    selected.require("module = ? AND kind = 'samples'", {id});
  } else if (only != nullptr) {
    selected.require("module = ?", {id});
  } else {
    selected.require("module = ? OR (other_module = ? AND other_module <> module)", {id, id});
  }
  if (only != nullptr) selected.require_overlap(only->ranges);
  for (const RowKindInfo& each : kRowKinds) {
    if (!is_included(each.blob_kind, detail)) selected.require("kind <> ?", {each.name});
  }

  std::map<std::int64_t, ModuleIndex> indices{{id, module_index(0)}};
  const auto index = [&](std::int64_t module) {
    return indices.try_emplace(module, module_index(indices.size())).first->second;
  };
  EvidenceSum sum(only);
  RETURN_IF_ERROR(database.each_row(
      fmt::format("SELECT {}, kind, module, other_module, packed {}", kSourceColumns, selected.sql), selected.values,
      [&](const SqlRow& row) -> Result<> {
        ASSIGN_OR_RETURN(const Source source, source_in(database, row));
        const std::optional<RowKind> kind = row_kind_named(row.text(kAfterSource));
        if (!kind) return database.damaged("unknown kind of rows");
        return or_damaged(
            database,
            sum.add(source, {index(row.integer(kAfterSource + 1)), index(row.integer(kAfterSource + 2)), *kind},
                    row.blob(kAfterSource + 3)));
      }));
  ASSIGN_OR_RETURN(std::vector<EvidenceGroup> groups, or_damaged(database, sum.finish()));
  // Some kinds of tick share a blob, so SQL could not leave all the unwanted ones out.
  for (const RowKindInfo& each : kRowKinds) {
    if (is_included(each.kind, detail) || !is_included(each.blob_kind, detail)) continue;
    for (EvidenceGroup& group : groups) {
      std::erase_if(group.ticks, [&](const TickRow& tick) { return tick.role == each.tick_role; });
    }
  }

  Evidence evidence{std::vector<Module>(indices.size()), std::move(groups)};
  for (const auto& [module, position] : indices) {
    Module& slot = evidence.modules[index_of(position)];
    RETURN_IF_ERROR(database.each_row(fmt::format("SELECT {} FROM modules WHERE id = ?", kModuleColumns), {module},
                                      [&](const SqlRow& row) { slot = module_in(row); }));
  }
  return evidence;
}

Result<Evidence> sum_stored_samples(Connection& database, std::mutex& mutex, const Selection& selection,
                                    const std::string& identity) {
  constexpr std::string_view kIsOwn = "module = (SELECT id FROM modules WHERE identity = ?)";
  SelectedEvidence of_series(selection);
  SelectedEvidence of_windows(selection, "window_sums");
  of_series.require(fmt::format("{} AND kind = 'samples'", kIsOwn), {identity});
  of_windows.require(kIsOwn, {identity});
  const bool takes_every_series = selection.labels.empty();
  if (takes_every_series)
    of_series.require(fmt::format("time_window NOT IN (SELECT time_window FROM window_sums WHERE {})", kIsOwn),
                      {identity});
  Evidence evidence;
  EvidenceSum sum(nullptr);
  const auto add_blobs = [&](std::string_view columns, const SelectedEvidence& selected) {
    return database.each_row(fmt::format("SELECT {}, {} {}", kSourceColumns, columns, selected.sql), selected.values,
                             [&](const SqlRow& row) -> Result<> {
                               ASSIGN_OR_RETURN(const Source source, source_in(database, row));
                               const bool is_summed = !row.is_null(kAfterSource);
                               return or_damaged(
                                   database, sum.add(source, {.kind = is_summed ? RowKind::Ranges : RowKind::Samples},
                                                     row.blob(is_summed ? kAfterSource : kAfterSource + 1)));
                             });
  };
  {
    const std::scoped_lock lock(mutex);
    RETURN_IF_ERROR(database.each_row(fmt::format("SELECT {} FROM modules WHERE identity = ?", kModuleColumns),
                                      {identity},
                                      [&](const SqlRow& row) { evidence.modules.push_back(module_in(row)); }));
    RETURN_IF_ERROR(add_blobs("by_function, iif(by_function IS NULL, packed, NULL)", of_series));
    if (takes_every_series) RETURN_IF_ERROR(add_blobs("packed", of_windows));
  }
  ASSIGN_OR_RETURN(evidence.groups, or_damaged(database, sum.finish()));
  return evidence;
}

}  // namespace cfgprof
