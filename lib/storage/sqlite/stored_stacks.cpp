#include "storage/sqlite/stored_stacks.h"

#include "storage/sqlite/selected_evidence.h"

namespace cfgprof {

Result<> insert_stacks(Connection& database, std::int64_t window, std::int64_t series, const StackTree& tree,
                       std::span<const std::int64_t> module_ids) {
  if (tree.frames.empty()) return {};
  const PackedStacks packed = pack_stacks(tree);
  std::vector<std::int64_t> ids;
  ids.reserve(packed.modules.size());
  for (const ModuleIndex module : packed.modules) {
    ids.push_back(module_ids.empty() ? sql_count(index_of(module)) : module_ids[index_of(module)]);
  }
  return insert_packed_stacks(database, window, series, packed.bytes, ids);
}

Result<> insert_packed_stacks(Connection& database, std::int64_t window, std::int64_t series, ByteView packed,
                              std::span<const std::int64_t> module_ids) {
  ASSIGN_OR_RETURN(const auto id, database.integer("INSERT INTO stacks VALUES (NULL, ?, ?, ?) RETURNING id",
                                                   {window, series, packed}));
  for (std::int64_t position = 0; const std::int64_t module : module_ids) {
    RETURN_IF_ERROR(database.run("INSERT INTO stack_modules VALUES (?, ?, ?)", {id, position++, module}));
  }
  return {};
}

Result<std::vector<ModuleIndex>> modules_of_stacks(Connection& database, std::int64_t id) {
  std::vector<ModuleIndex> modules;
  RETURN_IF_ERROR(database.each_row("SELECT module FROM stack_modules WHERE tree = ? ORDER BY position", {id},
                                    [&](const SqlRow& row) { modules.push_back(module_index(row.count(0))); }));
  return modules;
}

Result<Evidence> sum_stored_stacks(Connection& database, const Selection& selection) {
  // One series after another, since its trees share most of their frames, which then stay in the CPU's cache.
  const SelectedEvidence selected(selection, "stacks");
  std::map<Source, StackSum> sums;
  RETURN_IF_ERROR(database.each_row(
      fmt::format("SELECT {}, stacks.id {} ORDER BY series.id, stacks.id", kSourceColumns, selected.sql),
      selected.values, [&](const SqlRow& row) -> Result<> {
        ASSIGN_OR_RETURN(const Source source, source_in(database, row));
        const std::int64_t id = row.integer(kAfterSource);
        ASSIGN_OR_RETURN(const auto modules, modules_of_stacks(database, id));
        return database.each_row("SELECT packed FROM stacks WHERE id = ?", {id}, [&](const SqlRow& blob) -> Result<> {
          const Result<StackTree> tree = unpack_stacks(blob.blob(0), modules);
          if (!tree) return database.damaged(tree.error().message);
          sums[source].add(*tree);
          return {};
        });
      }));
  return evidence_of_stacks(std::move(sums), [&](ModuleIndex id) -> Result<Module> {
    std::optional<Module> module;
    RETURN_IF_ERROR(database.each_row(fmt::format("SELECT {} FROM modules WHERE id = ?", kModuleColumns),
                                      {sql_count(index_of(id))}, [&](const SqlRow& row) { module = module_in(row); }));
    if (!module) return database.damaged("the module of a stack is missing");
    return *module;
  });
}

}  // namespace cfgprof
