#include <memory>

#include "base/log.h"
#include "cli/commands/commands.h"
#include "cli/results/output.h"
#include "ingest/record/recording.h"
#include "options/collect_options.h"
#include "options/time_values.h"

namespace cfgprof {
namespace {

struct RecordSettings {
  CollectArguments collect;
  std::optional<Nanoseconds> duration;
  std::vector<std::string> command;
};

CollectOptions collect_options_of(const RecordSettings& settings) {
  const CollectArguments& given = settings.collect;
  CollectOptions options{.source = given.source,
                         .head_start = !given.overhead,
                         .stores_programs = true,
                         .stacks = !given.without_stacks,
                         .pids = given.pids,
                         .cgroups = given.cgroups,
                         .command = settings.command,
                         .labels = given.labels,
                         .duration = settings.duration,
                         .event = given.event};
  if (given.overhead) options.overhead = *given.overhead;
  return options;
}

Result<int> run_record(const RecordSettings& settings) {
  const CollectOptions options = collect_options_of(settings);
  const int kinds_of_target =
      (options.command.empty() ? 0 : 1) + (options.pids.empty() ? 0 : 1) + (options.cgroups.empty() ? 0 : 1);
  if (kinds_of_target != 1) return wrong_usage("say what to record: one of -- COMMAND, --pid PID and --cgroup PATH");
  const auto announce = [&](SourceKind /*source*/) {
    if (options.command.empty() && !options.duration) log_note("recording; press Ctrl-C to stop");
  };

  ASSIGN_OR_RETURN(const Recording recording,
                   record_into(settings.collect.database, options, "record", announce, terminal_progress()));
  std::string summary = recording_summary(recording, settings.collect.database);
  if (recording.totals.kept == 0 && recording.totals.dropped_count() == 0) {
    const char* const if_idle =
        options.pids.empty()
            ? "; a program must compute for a few milliseconds to be sampled"
            : "; the process was idle. To sample children that it had already, give their pids too, or --cgroup";
    summary += recording.totals.profiled_cpu < std::chrono::milliseconds(100)
                   ? if_idle
                   : "; `cfgprof top` shows the CPU time, which was counted without samples";
  }
  log_note(summary);
  const bool all_stored = recording.samples_stored && recording.code_stored;
  return recording.command_status == 0 && !all_stored ? kExitFailure : recording.command_status;
}

}  // namespace

void add_record_command(Command& program) {
  const auto settings = std::make_shared<RecordSettings>();
  Command command = program.subcommand("record", "Sample a command, a running process or a cgroup");
  add_collect_options(command, settings->collect);
  command.option({"--duration", "TIME", "Stop sampling after this long, such as 30s or 5m"}, settings->duration,
                 parse_duration);
  command.trailing_command(settings->command);
  command.examples(
      "  cfgprof record -- gzip -k big.txt\n"
      "  cfgprof record --pid 1234 --duration 30s --label version=1.4");
  command.on_run([settings] { return run_record(*settings); });
}

}  // namespace cfgprof
