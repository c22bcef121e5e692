#include "cli/confined_run.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdint>
#include <tuple>
#include <vector>

#include "base/confinement/confinement.h"
#include "base/files/audience.h"
#include "base/files/deferred_step.h"
#include "binary/debug/debuginfod.h"
#include "cli/results/output.h"
#include "storage/clickhouse/access.h"
#include "storage/sqlite/schema.h"

namespace cfgprof {
namespace {

constexpr std::uint8_t kKeepDatabase = 1;

/// If the database is new, prepares a step that can remove it again after this process has given up its rights.
Result<DeferredStep> prepare_removal(const std::string& database) {
  if (::access(database.c_str(), F_OK) == 0) return DeferredStep();
  return DeferredStep::prepare([&](std::uint8_t choice) {
    if (choice != kKeepDatabase) remove_if_unused(database);
    return Result<>();
  });
}

Result<int> confine_and_run(const RunPlan& plan, const std::function<Result<int>()>& run) {
  const ScratchFolder scratch = ScratchFolder::make();
  DeferredStep removal;
  if (plan.written_database) {
    ASSIGN_OR_RETURN(removal, prepare_removal(*plan.written_database));
  }
  ReaderNeeds needs{.database = plan.written_database.value_or(""),
                    .writes_database = plan.written_database.has_value(),
                    .runs_programs = plan.runs_programs,
                    .uses_network = plan.listens,
                    .listens_on_low_port = plan.listens_on_low_port};
  std::vector<FileDescriptor> side_file_locks;
  if (plan.written_database) {
    ASSIGN_OR_RETURN(side_file_locks.emplace_back(), prepare_confined_writing(*plan.written_database));
  }
  for (const Query& query : plan.queries) {
    if (is_url(query.database)) {
      needs.uses_network = true;
    } else {
      side_file_locks.push_back(prepare_confined_reading(query.database));
      if (needs.database.empty()) needs.database = query.database;
    }
  }
  if (plan.may_download && debuginfod_is_configured()) {
    needs.uses_network = true;
    needs.cache = make_debuginfod_cache().value_or(scratch.path());
  }
  RETURN_IF_ERROR(confine_reader(needs, scratch));
  if (!needs.cache.empty()) {
    // Under sudo the cache may be another user's.
    const bool is_usable = ::faccessat(AT_FDCWD, needs.cache.c_str(), W_OK, AT_EACCESS) == 0;
    use_debuginfod_cache(is_usable ? needs.cache : scratch.path());
  }
  Result<int> status = run();
  if (status) std::ignore = removal.take(kKeepDatabase);
  return status;
}

}  // namespace

Result<int> run_confined(const RunPlan& plan, const std::function<Result<int>()>& run) {
  for (const Query& query : plan.queries) {
    note_shown_file(query.database);  // a URL names no file, so output from a server stays private
    if (query.binary && open_regular_file(*query.binary)) note_shown_file(*query.binary);
  }
  return run_with_output(plan.output, [&] { return confine_and_run(plan, run); });
}

}  // namespace cfgprof
