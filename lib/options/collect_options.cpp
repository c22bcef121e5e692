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

void add_collect_options(Command& command, CollectArguments& arguments) {
  command.option({"--db", "FILE", "The database to append to [./cfgprof.db]"}, arguments.database, parse_text);
  command.option({"-p,--pid", "PID", "Sample this running process, its threads and its new children", true},
                 [&arguments](const std::string& text) { return add_pids(arguments.pids, text); });
  command.option({"--cgroup", "PATH", "Sample everything in this cgroup", true},
                 [&arguments](const std::string& text) -> Result<> {
                   ASSIGN_OR_RETURN(arguments.cgroups.emplace_back(), parse_text(text));
                   return {};
                 });
  const auto sources = source_choices();
  command.option({"--source", sources.words(), "Where samples come from [auto: the best that works]"}, arguments.source,
                 sources);
  command.option({"--event", "NAME", "The hardware event to sample [taken branches]"}, arguments.event, parse_name);
  command.option({"--overhead", "PERCENT", "The most CPU time that profiling may add [1; a command begins at 10]"},
                 arguments.overhead, parse_overhead);
  command.flag("--no-stacks", "Copy and store no call stacks", arguments.without_stacks);
  command.option({"--label", "KEY=VALUE", "Tag the samples, to select them by later", true},
                 [&arguments](const std::string& text) { return add_label(arguments.labels, text); });
}

}  // namespace cfgprof
