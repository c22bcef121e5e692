#include "ingest/record/recording.h"

#include <unistd.h>

#include <filesystem>

#include "ingest/record/live_run.h"
#include "ingest/record/store_sink.h"
#include "storage/ship/shipper.h"
#include "storage/sqlite/schema.h"

namespace cfgprof {
namespace {

constexpr const char* kThisProgram = "/proc/self/exe";

bool is_disk_full(const std::string& database) {
  constexpr std::uintmax_t kMinRoom = 1 << 20;
  std::error_code error;
  const std::filesystem::space_info space =
      std::filesystem::space(std::filesystem::absolute(database, error).parent_path(), error);
  return !error && space.capacity != 0 && space.available < kMinRoom;
}

/// Unlike a wrong path or a file that is not ours, which only a new command line mends.
bool may_pass(const Error& trouble, const std::string& database) {
  return trouble.system_code == EBUSY || is_disk_full(database) || open_for_reading(database);
}

Result<std::unique_ptr<StoreSink>> open_sink(const std::string& database, SinkOptions options, bool patient) {
  Result<SqliteWriter> store = SqliteWriter::open(database);
  if (store) return std::make_unique<StoreSink>(std::move(*store), std::move(options));
  if (!patient || !may_pass(store.error(), database)) return Failure(store.error());
  return std::make_unique<StoreSink>(database, store.error(), std::move(options));
}

Recording recording_of(StoreSink::Outcome outcome, int command_status = 0) {
  return {.command_status = command_status,
          .totals = std::move(outcome.totals),
          .sources = std::move(outcome.sources),
          .last_batch_stored = outcome.last_write && !outcome.set_aside,
          .code_stored = !outcome.lacks_code,
          .stored_until = outcome.stored_until};
}

Result<Recording> record(const std::string& database, CollectOptions options, std::string program,
                         const StartListener& started, const Progress& finishing, const std::optional<Upkeep>& upkeep) {
  SinkOptions storing{.analyser = kThisProgram, .overhead = options.overhead, .ships = upkeep && upkeep->ships};
  if (upkeep && upkeep->other_cpu_time) {
    storing.other_cpu_time = [&, before = upkeep->other_cpu_time()] { return upkeep->other_cpu_time() - before; };
  }
  ASSIGN_OR_RETURN(storing.run, new_live_run(std::move(program)));
  if (const auto host = options.labels.find("host"); host != options.labels.end()) storing.run.host = host->second;
  ASSIGN_OR_RETURN(const std::unique_ptr<StoreSink> sink, open_sink(database, std::move(storing), upkeep.has_value()));
  sink->on_start([&](SourceKind source) {
    // Settings that turn out not to work must delete nothing.
    if (upkeep) sink->retain(upkeep->retention);
    if (started) started(source);
  });
  if (upkeep) sink->before_writing([&] { return set_shipping(database, upkeep->ships); });
  if (upkeep && upkeep->progress && options.supervisor) {
    options.supervisor->carry_on = [&, carry_on = options.supervisor->carry_on] {
      upkeep->progress(recording_of(sink->so_far()));
      return carry_on();
    };
  }
  const Result<int> status = collect(options, *sink);
  StoreSink::Outcome outcome = sink->finish(finishing);  // a run that fails half way has code to store too
  if (!status) return Failure(status.error());
  return recording_of(std::move(outcome), *status);
}

}  // namespace

void serve_if_started_as_helper(const char* name) {
  if (name != nullptr && name == SandboxedAnalyser::kService) SandboxedAnalyser::serve();
}

Result<Recording> record_into(const std::string& database, const CollectOptions& options, std::string program,
                              const StartListener& started, const Progress& finishing,
                              const std::optional<Upkeep>& upkeep) {
  const bool existed = ::access(database.c_str(), F_OK) == 0;
  Result<Recording> recording = record(database, options, std::move(program), started, finishing, upkeep);
  // An empty ./cfgprof.db would hide the service's from readers.
  if (!recording && !existed) remove_if_unused(database);
  return recording;
}

}  // namespace cfgprof
