#include "storage/sqlite/upkeep/merge.h"

#include <memory>

#include "base/log.h"
#include "base/text.h"
#include "cli/commands/commands.h"
#include "cli/confined_run.h"
#include "options/collect_options.h"
#include "options/values.h"

namespace cfgprof {
namespace {

struct MergeSettings {
  std::string database{kDefaultDatabase};
  std::vector<std::string> inputs;
};

Result<int> run_merge(const MergeSettings& settings) {
  ASSIGN_OR_RETURN(const Merged merged, merge_databases(settings.database, settings.inputs));
  log_note("added {} {} to {}{}", merged.added, merged.added == 1 ? "batch" : "batches", printable(settings.database),
           merged.held_already == 0 ? "" : fmt::format("; it held {} already", merged.held_already));
  return 0;
}

}  // namespace

void add_merge_command(Command& program) {
  const auto settings = std::make_shared<MergeSettings>();
  Command command = program.subcommand("merge", "Copy the samples and code of other databases into one");
  command.option(
      {.names = "FILE", .help = "A database to copy from; it is not changed", .repeatable = true, .required = true},
      [&inputs = settings->inputs](const std::string& text) -> Result<> {
        ASSIGN_OR_RETURN(inputs.emplace_back(), parse_text(text));
        return {};
      });
  command.option({"--db", "FILE", "The database to append to [./cfgprof.db]"}, settings->database, parse_text);
  command.examples("  cfgprof merge --db all.db web1.db web2.db web3.db");
  command.on_run([settings] {
    RunPlan plan{.written_database = settings->database, .may_download = false};
    for (const std::string& input : settings->inputs) plan.queries.push_back({.database = input});
    return run_confined(plan, [&] { return run_merge(*settings); });
  });
}

}  // namespace cfgprof
