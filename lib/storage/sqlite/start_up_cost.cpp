#include "storage/sqlite/start_up_cost.h"

namespace cfgprof {

Result<> store_start_up_cost(Connection& database, const std::string& run, Nanoseconds cost) {
  return database.run(
      "INSERT OR IGNORE INTO run_facts (run, name, value) SELECT id, 'start-up-cpu', ? FROM runs WHERE name = ?",
      {cost.count(), run});
}

Result<std::optional<Nanoseconds>> start_up_cost(Connection& database, const std::string& run) {
  ASSIGN_OR_RETURN(const std::optional<std::int64_t> cost,
                   database.find_integer("SELECT value FROM runs JOIN run_facts ON run_facts.run = runs.id "
                                         "JOIN batches ON batches.run = runs.id "
                                         "WHERE runs.name = ? AND run_facts.name = 'start-up-cpu' AND sequence = 0",
                                         {run}));
  if (!cost) return std::nullopt;
  return Nanoseconds(*cost);
}

}  // namespace cfgprof
