#include <memory>

#include "base/log.h"
#include "cli/commands/commands.h"
#include "cli/results/output.h"
#include "options/collect_options.h"
#include "options/time_values.h"

namespace cfgprof {
namespace {

struct RecordSettings {
  std::string database;
  CollectOptions collect;
};

Result<int> run_record(const RecordSettings& settings) {
  const CollectOptions& options = settings.collect;
  const int kinds_of_target =
      (options.command.empty() ? 0 : 1) + (options.pids.empty() ? 0 : 1) + (options.cgroups.empty() ? 0 : 1);
  if (kinds_of_target != 1) return wrong_usage("say what to record: one of -- COMMAND, --pid PID and --cgroup PATH");
  const auto announce = [&](SourceKind /*source*/) {
    if (options.command.empty() && !options.duration) log_note("recording; press Ctrl-C to stop");
  };

  ASSIGN_OR_RETURN(const Recording recording,
                   record_into(settings.database, options, "record", announce, terminal_progress()));
  std::string summary = recording_summary(recording, settings.database);
  if (recording.totals.kept == 0 && recording.totals.dropped_count() == 0) {
    summary += recording.totals.profiled_cpu < std::chrono::milliseconds(100)
                   ? "; a program must compute for a few milliseconds to be sampled"
                   : "; `cfgprof top` shows the CPU time, which was counted without samples";
  }
  log_note(summary);
  const bool all_stored = recording.last_batch_stored && recording.code_stored;
  return recording.command_status == 0 && !all_stored ? kExitFailure : recording.command_status;
}

}  // namespace

void add_record_command(Command& program) {
  const auto settings = std::make_shared<RecordSettings>();
  Command command = program.subcommand("record", "Sample a command, a running process or a cgroup");
  add_collect_options(command, settings->database, settings->collect);
  settings->collect.notes_programs = true;
  command.option({"--duration", "TIME", "Stop sampling after this long, such as 30s or 5m"}, settings->collect.duration,
                 parse_duration);
  command.trailing_command(settings->collect.command);
  command.examples(
      "  cfgprof record -- gzip -k big.txt\n"
      "  cfgprof record --pid 1234 --duration 30s --label version=1.4");
  command.on_run([settings] { return run_record(*settings); });
}

}  // namespace cfgprof
