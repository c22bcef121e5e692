#include "pipeline/recording.h"

#include <unistd.h>

#include "pipeline/live_run.h"
#include "pipeline/store_sink.h"
#include "store/schema.h"

namespace cfgprof {
namespace {

Result<Recording> record(const std::string& database, const CollectOptions& options, std::string program,
                         const StartListener& started, const std::optional<RetentionPolicy>& retention) {
  ASSIGN_OR_RETURN(RunName run, new_live_run(std::move(program)));
  ASSIGN_OR_RETURN(SqliteWriter store, SqliteWriter::open(database));
  StoreSink sink(std::move(store), std::move(run), "/proc/self/exe");
  sink.on_start([&](SourceKind source) {
    // Settings that turn out not to work must delete nothing.
    if (retention) sink.retain(*retention);
    if (started) started(source);
  });
  ASSIGN_OR_RETURN(const int status, collect(options, sink));
  StoreSink::Outcome outcome = sink.finish();
  return Recording{.command_status = status,
                   .totals = std::move(outcome.totals),
                   .sources = std::move(outcome.sources),
                   .last_batch_stored = outcome.last_write.has_value()};
}

}  // namespace

void serve_if_started_as_helper(const char* name) {
  if (name != nullptr && name == SandboxedAnalyser::kService) SandboxedAnalyser::serve();
}

Result<Recording> record_into(const std::string& database, const CollectOptions& options, std::string program,
                              const StartListener& started, const std::optional<RetentionPolicy>& retention) {
  const bool existed = ::access(database.c_str(), F_OK) == 0;
  Result<Recording> recording = record(database, options, std::move(program), started, retention);
  // An empty ./cfgprof.db would hide the service's from readers.
  if (!recording && !existed) remove_if_unused(database);
  return recording;
}

}  // namespace cfgprof
