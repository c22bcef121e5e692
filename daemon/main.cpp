#include <sys/stat.h>

#include <memory>

#include "common/collect_options.h"
#include "common/messages.h"
#include "common/program.h"
#include "common/time_values.h"

namespace cfgprof {
namespace {

struct Settings {
  std::string database;
  CollectOptions collect;
};

Result<Nanoseconds> parse_flush_interval(std::string_view text) {
  ASSIGN_OR_RETURN(const Nanoseconds interval, parse_duration(text));
  if (interval < std::chrono::milliseconds(100) || interval > std::chrono::hours(1)) {
    return fail("the interval must be from 100ms to 1h");
  }
  return interval;
}

std::string targets_text(const CollectOptions& options) {
  std::string text;
  for (const pid_t pid : options.pids) text += fmt::format("{}process {}", text.empty() ? "" : ", ", pid);
  for (const std::string& cgroup : options.cgroups)
    text += fmt::format("{}cgroup {}", text.empty() ? "" : ", ", cgroup);
  return text.empty() ? "the whole machine" : text;
}

Result<int> run(const Settings& settings) {
  // The database holds other users' programs, and what they ran.
  ::umask(::umask(0) | S_IWGRP | S_IRWXO);
  const auto announce = [&](SourceKind source) {
    report_note(fmt::format("sampling {} ({}) into {}, within {:g}% overhead", targets_text(settings.collect),
                            name_of(source), settings.database, 100 * settings.collect.overhead));
  };
  ASSIGN_OR_RETURN(const Recording recording, record_into(settings.database, settings.collect, "cfgprofd", announce));
  report_note("stopped after " + recording_summary(recording, settings.database));
  return 0;
}

void define(Command& daemon) {
  const auto settings = std::make_shared<Settings>();
  add_collect_options(daemon, settings->database, settings->collect);
  daemon.option({"--flush-interval", "TIME", "How often samples are written [10s]"}, settings->collect.flush_interval,
                parse_flush_interval);
  daemon.on_run([settings] { return run(*settings); });
}

}  // namespace
}  // namespace cfgprof

int main(int argc, char** argv) {
  return cfgprof::run_main(
      argc, argv, "cfgprofd",
      "Samples branches until it is stopped: of the whole machine, unless given --pid or --cgroup.", cfgprof::define);
}
