#include "cli/confined_run.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <tuple>
#include <vector>

#include "base/confinement/confinement.h"
#include "base/files/audience.h"
#include "base/files/database_files.h"
#include "base/files/deferred_step.h"
#include "binary/debug/debuginfod.h"
#include "cli/results/output.h"
#include "storage/clickhouse/access.h"
#include "storage/sqlite/schema.h"
#include "storage/sqlite/side_files.h"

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

/// Creates or migrates the database. The returned descriptor keeps SQLite's -wal and -shm files from being deleted.
Result<FileDescriptor> prepare_to_write(const std::string& database) {
  return open_for_writing(database).map(
      [&](const Connection& /*open meanwhile*/) { return keep_side_files(database); });
}

/// A copied database lacks the -wal and -shm files through which readers and writers coordinate, and a confined process
/// cannot create them. SQLite creates them on reading the header. Errors are ignored here, since the query reports them
/// later. The returned descriptor keeps the files from being deleted.
FileDescriptor prepare_to_read(const std::string& database) {
  const std::string path = real_path(database);
  FileDescriptor lock = keep_side_files(path);
  const auto exists = [](const std::string& side) { return ::access(side.c_str(), F_OK) == 0; };
  if (std::ranges::all_of(side_files_beside(path), exists)) return lock;
  if (Result<Connection> file = Connection::open(path, Connection::Access::Read)) {
    std::ignore = file->run("PRAGMA user_version");
  }
  return lock;
}

Result<int> confine_and_run(const RunPlan& plan, const ScratchFolder& scratch,
                            const std::function<Result<int>()>& run) {
  ReaderNeeds needs{.database = plan.written_database.value_or(""),
                    .writes_database = plan.written_database.has_value(),
                    .runs_programs = plan.runs_programs,
                    .uses_network = plan.listens,
                    .listens_on_low_port = plan.listens_on_low_port};
  std::vector<FileDescriptor> side_file_locks;
  if (plan.written_database) {
    ASSIGN_OR_RETURN(side_file_locks.emplace_back(), prepare_to_write(*plan.written_database));
  }
  for (const Query& query : plan.queries) {
    if (is_url(query.database)) {
      needs.uses_network = true;
    } else {
      side_file_locks.push_back(prepare_to_read(query.database));
      if (needs.database.empty()) needs.database = query.database;
    }
  }
  if (plan.reads_debug_files && debuginfod_is_configured()) {
    needs.uses_network = true;
    needs.cache = make_debuginfod_cache().value_or(scratch.path());
  }
  RETURN_IF_ERROR(confine_reader(needs, scratch));
  if (!needs.cache.empty()) {
    // Under sudo the cache may be another user's.
    const bool is_usable = ::faccessat(AT_FDCWD, needs.cache.c_str(), W_OK, AT_EACCESS) == 0;
    use_debuginfod_cache(is_usable ? needs.cache : scratch.path());
  }
  return run();
}

}  // namespace

Result<int> run_confined(const RunPlan& plan, const std::function<Result<int>()>& run) {
  for (const Query& query : plan.queries) {
    note_shown_file(query.database);  // a URL names no file, so output from a server stays private
    if (query.binary && open_regular_file(*query.binary)) note_shown_file(*query.binary);
  }
  ASSIGN_OR_RETURN(const CommandOutput output, CommandOutput::open(plan.output));
  const ScratchFolder scratch = ScratchFolder::make();
  DeferredStep removal;
  if (plan.written_database) {
    ASSIGN_OR_RETURN(removal, prepare_removal(*plan.written_database));
  }
  Result<int> status = confine_and_run(plan, scratch, run);
  if (status) std::ignore = removal.take(kKeepDatabase);
  return status;
}

}  // namespace cfgprof
