#include "ingest/record/run_database.h"

#include <utility>

#include "base/log.h"

namespace cfgprof {
namespace {
// For background work, and after one busy timeout: waiting the full timeout for every batch would only delay shutdown.
constexpr std::chrono::milliseconds kShortBusyTimeout{100};
}  // namespace

RunDatabase::RunDatabase(const std::string& path, std::optional<SqliteWriter> opened, std::string_view run,
                         std::function<Result<>()> prepare)
    : path_(opened ? opened->connection().path() : path),
      main_(std::move(opened)),
      side_(path_, run),
      prepare_(std::move(prepare)) {}

Result<> RunDatabase::open_main() {
  // Test for a lock first, since `SqliteWriter::open` would wait the full busy timeout.
  RETURN_IF_ERROR(Connection::open(path_, Connection::Access::Write).and_then([](Connection probe) {
    probe.set_busy_timeout(kShortBusyTimeout);
    return probe.run("PRAGMA user_version");
  }));
  return SqliteWriter::open(path_).map([this](SqliteWriter opened) { main_.emplace(std::move(opened)); });
}

Result<> RunDatabase::write_to_main(const Write& write) {
  const bool was_writable = std::exchange(writable_, false);
  if (!main_) RETURN_IF_ERROR(open_main());
  // An empty transaction waits for a lock once, so that the steps below do not each wait for it.
  main_->connection().set_busy_timeout(was_writable ? Connection::kDefaultBusyTimeout : kShortBusyTimeout);
  RETURN_IF_ERROR(main_->transaction([] { return Result<>(); }));
  main_->connection().set_busy_timeout(Connection::kDefaultBusyTimeout);

  if (prepare_) RETURN_IF_ERROR(prepare_());
  prepare_ = nullptr;
  if (side_.exists() && side_.merge_back()) {
    log_note("the database is free again, and the samples written meanwhile have been merged into it");
  }
  RETURN_IF_ERROR(write(*main_));
  writable_ = true;
  if (!std::exchange(orphans_merged_, true)) side_.merge_orphans();
  return {};
}

Result<> RunDatabase::write_to_main_or_side(const Write& write, std::uint64_t max_side_bytes) {
  Result<> written = write_to_main(write);
  if (written || written.error().system_code != EBUSY) return written;
  const bool is_new = !side_.exists();
  const Result<SqliteWriter*> side = side_.writer();
  if (!side) return fail("{}, and {}", written.error().message, side.error().message);
  if (is_new) log_warning("the database {} is locked by another program; writing {} meanwhile", path_, side_.path());
  ASSIGN_OR_RETURN(const Connection::FileState file, (*side)->connection().file_state());
  return file.bytes > max_side_bytes ? written : write(**side);
}

SqliteWriter* RunDatabase::for_background_work() {
  if (!main_) return nullptr;
  main_->connection().set_busy_timeout(kShortBusyTimeout);
  return &*main_;
}

}  // namespace cfgprof
