#include "pipeline/recording.h"

#include <sys/random.h>
#include <sys/utsname.h>

#include <array>

#include "pipeline/store_sink.h"

namespace cfgprof {
namespace {

Result<RunName> new_run(std::string program) {
  std::array<std::uint8_t, 16> random{};
  if (::getrandom(random.data(), random.size(), 0) != std::ssize(random)) return fail_errno("cannot name the run");
  utsname system{};
  ::uname(&system);
  return RunName{.name = to_hex(random), .program = std::move(program), .host = system.nodename};
}

}  // namespace

void serve_if_started_as_helper(const char* name) {
  if (name != nullptr && name == SandboxedAnalyser::kService) SandboxedAnalyser::serve();
}

Result<Recording> record_into(const std::string& database, const CollectOptions& options, std::string program) {
  ASSIGN_OR_RETURN(RunName run, new_run(std::move(program)));
  ASSIGN_OR_RETURN(SqliteWriter store, SqliteWriter::open(database));
  StoreSink sink(std::move(store), std::move(run), "/proc/self/exe");
  ASSIGN_OR_RETURN(const int status, collect(options, sink));
  StoreSink::Outcome outcome = sink.finish();
  return Recording{.command_status = status,
                   .totals = std::move(outcome.totals),
                   .sources = std::move(outcome.sources),
                   .last_batch_stored = outcome.last_write.has_value()};
}

}  // namespace cfgprof
