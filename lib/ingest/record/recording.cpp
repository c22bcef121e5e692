#include "ingest/record/recording.h"

#include <sys/random.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <array>
#include <filesystem>

#include "base/cpu_model.h"
#include "base/log.h"
#include "collect/session/collector.h"
#include "ingest/record/store_sink.h"
#include "storage/ship/shipper.h"
#include "storage/sqlite/schema.h"

namespace cfgprof {
namespace {

/// Gives a new run a random name, and describes this machine.
Result<RunName> new_live_run(std::string program) {
  std::array<std::uint8_t, 16> random{};
  if (::getrandom(random.data(), random.size(), 0) != std::ssize(random)) return fail_errno("cannot name the run");
  utsname system{};
  ::uname(&system);
  return RunName{.name = to_hex(random),
                 .program = std::move(program),
                 .host = system.nodename,
                 .facts = {.architecture = system.machine, .cpu = host_cpu_model(), .kernel = system.release}};
}

bool is_disk_full(const std::string& database) {
  constexpr std::uintmax_t kMinFreeBytes = 1 << 20;
  std::error_code error;
  const std::filesystem::space_info space =
      std::filesystem::space(std::filesystem::absolute(database, error).parent_path(), error);
  return !error && space.capacity != 0 && space.available < kMinFreeBytes;
}

/// Whether a failure to open the database may go away, unlike a wrong path or a file that is no cfgprof database.
bool is_temporary(const Error& error, const std::string& database) {
  return error.system_code == EBUSY || is_disk_full(database) || open_for_reading(database);
}

/// A daemon's log is often all that its operator sees, and a missing capability or an old kernel can be mended.
void warn_if_lookahead_was_refused(const std::vector<SourceVerdict>& tried) {
  for (const SourceVerdict& source : tried) {
    if (source.kind != SourceKind::Lookahead || source.usable) continue;
    log_warning("few branches will be measured, since look-ahead cannot run: " + source.reason);
  }
}

Result<Recording> record(const std::string& database, CollectOptions options, std::string program,
                         const StartListener& started, const Progress& finishing,
                         const std::optional<DaemonRun>& daemon) {
  SinkOptions storing{.writer = {.overhead = options.overhead, .stores_lines = !daemon}, .analyser = "/proc/self/exe"};
  ASSIGN_OR_RETURN(storing.writer.run, new_live_run(std::move(program)));
  if (daemon) {
    storing.writer.run.facts.budget = options.overhead;
    storing.writer.run.facts.max_delay = options.flush_interval + daemon->shipping_interval.value_or(Nanoseconds{});
    storing.writer.ships = daemon->shipping_interval.has_value();
    storing.writer.jit_patience = {
        .max_wait = std::chrono::seconds(30), .max_rows_in_memory = 40'000, .spools = false, .stretches_windows = true};
    storing.writer.prepare = [&] { return set_shipping(database, daemon->shipping_interval.has_value()); };
    storing.other_cpu_time = [&, before = daemon->other_cpu_time()] { return daemon->other_cpu_time() - before; };
  }
  if (options.labels.contains("host")) storing.writer.run.host = options.labels.at("host");
  Result<SqliteWriter> opened = SqliteWriter::open(database);
  if (!opened && !(daemon && is_temporary(opened.error(), database))) return Failure(opened.error());

  StoreSink sink(database, std::move(opened), std::move(storing));
  sink.on_start([&](SourceKind source, const std::vector<SourceVerdict>& tried) {
    // Retention starts only now, so that settings that turn out not to work delete nothing.
    if (daemon) sink.start_retention(daemon->retention);
    if (daemon) warn_if_lookahead_was_refused(tried);
    started(source);
  });
  if (daemon && options.supervisor) {
    options.supervisor->keep_running = [&, keep_running = options.supervisor->keep_running] {
      daemon->on_status(sink.status());
      return keep_running();
    };
  }
  const Result<int> command_status = collect(Host::real(), options, sink);
  RunStatus status = sink.finish(finishing);  // a run that fails half way has code to store too
  if (!command_status) return Failure(command_status.error());
  return Recording{std::move(status), *command_status};
}

}  // namespace

Result<Recording> record_into(const std::string& database, const CollectOptions& options, std::string program,
                              const StartListener& started, const Progress& finishing,
                              const std::optional<DaemonRun>& daemon) {
  const bool existed = ::access(database.c_str(), F_OK) == 0;
  Result<Recording> recording = record(database, options, std::move(program), started, finishing, daemon);
  // An empty ./cfgprof.db would hide the service's database from the reading commands.
  if (!recording && !existed) remove_if_unused(database);
  return recording;
}

std::string recording_summary(const RunStatus& run, const std::string& database) {
  std::string text = fmt::format("{} sample{}", run.totals.kept, run.totals.kept == 1 ? "" : "s");
  for (const SourceVerdict& source : run.sources) {
    if (source.usable) text += fmt::format(" ({})", name_of(source.kind));
  }
  text += " in " + database;
  std::string_view separator = "; dropped";
  for (const auto& [reason, count] : run.totals.dropped) {
    text += fmt::format("{} {} {}", std::exchange(separator, ","), count, reason);
  }
  return text;
}

}  // namespace cfgprof
