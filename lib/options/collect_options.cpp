#include "options/collect_options.h"

namespace cfgprof {

Result<double> parse_overhead(std::string_view text) {
  const double share = parse_percent(text).value_or(0);
  if (share < 1e-4) return fail("'{}' is not a percentage from 0.01 to 100, such as 1 or 0.5", text);
  return share;
}

Choices<std::optional<SourceKind>> source_choices() {
  return {{"auto", std::nullopt},
          {"hardware", SourceKind::Hardware},
          {"lookahead", SourceKind::Lookahead},
          {"timer", SourceKind::Timer}};
}

void add_collect_options(Command& command, std::string& database, CollectOptions& options) {
  database = kDefaultDatabase;
  command.option({"--db", "FILE", "The database to append to [./cfgprof.db]"}, database, parse_text);
  command.option({"-p,--pid", "PID", "Sample this running process, its threads and its new children", true},
                 [&options](const std::string& text) { return add_pids(options.pids, text); });
  command.option({"--cgroup", "PATH", "Sample everything in this cgroup", true},
                 [&options](const std::string& text) -> Result<> {
                   ASSIGN_OR_RETURN(options.cgroups.emplace_back(), parse_text(text));
                   return {};
                 });
  const auto sources = source_choices();
  command.option({"--source", sources.words(), "Where samples come from [auto: the best that works]"}, options.source,
                 sources);
  command.option({"--event", "NAME", "The hardware event to sample [taken branches]"}, options.event, parse_name);
  options.head_start = true;
  command.option({"--overhead", "PERCENT", "The most CPU time that profiling may add [1; a command begins at 10]"},
                 [&options](const std::string& text) -> Result<> {
                   ASSIGN_OR_RETURN(options.overhead, parse_overhead(text));
                   options.head_start = false;
                   return {};
                 });
  command.option({"--label", "KEY=VALUE", "Tag the samples, to select them by later", true},
                 [&options](const std::string& text) { return add_label(options.labels, text); });
}

std::string recording_summary(const Recording& recording, const std::string& database) {
  std::string text = fmt::format("{} sample{}", recording.totals.kept, recording.totals.kept == 1 ? "" : "s");
  for (const SourceVerdict& source : recording.sources) {
    if (source.usable) text += fmt::format(" ({})", name_of(source.kind));
  }
  text += " in " + database;
  std::string_view lead = "; dropped";
  for (const auto& [reason, count] : recording.totals.dropped) {
    text += fmt::format("{} {} {}", std::exchange(lead, ","), count, reason);
  }
  return text;
}

}  // namespace cfgprof
