#include <algorithm>
#include <map>
#include <memory>

#include "cli/commands/commands.h"
#include "cli/confined_run.h"
#include "cli/options/query_options.h"
#include "cli/results/output.h"
#include "options/values.h"
#include "output/json/summary_json.h"
#include "output/text/tables.h"

namespace cfgprof {
namespace {

enum class Subject : std::uint8_t { Builds, Labels };

struct ListSettings {
  Query query;
  Subject subject = Subject::Builds;
  TableFormat format = TableFormat::Text;
};

/// Shares are of one measure, while the rest of a row is of every event.
Result<int> list_builds(const Catalogue& everything, const ListSettings& settings) {
  ASSIGN_OR_RETURN(const Catalogue measured, Catalogue::open(settings.query));
  std::map<std::string_view, double> shares;
  for (const StoredBuild& build : measured.sampled_builds())
    shares[build.summary.module.identity] = measured.share_of(build);

  const bool takes_all = settings.query.selection.takes_all() && !settings.query.event;
  std::vector<BuildSummary> builds;
  for (const StoredBuild& build : takes_all ? everything.builds() : everything.sampled_builds()) {
    builds.emplace_back(build.summary).share = shares[build.summary.module.identity];
  }
  std::ranges::stable_sort(builds, std::greater(), &BuildSummary::share);
  const Measure& measure = measured.measure();
  if (settings.format == TableFormat::Json) return deliver(builds_json(builds, measure));
  const std::string caption = measure.caption();
  return deliver(builds_text(builds, measure) + (caption.empty() ? "" : '\n' + caption + '\n'));
}

Result<int> run_list(ListSettings settings) {
  settings.query.all_runs = true;
  Query of_every_event = settings.query;
  of_every_event.all_events = true;
  ASSIGN_OR_RETURN(const Catalogue everything, Catalogue::open(of_every_event));
  if (settings.subject == Subject::Builds) return list_builds(everything, settings);
  ASSIGN_OR_RETURN(const std::vector<LabelSummary> labels, everything.labels());
  return deliver(settings.format == TableFormat::Json ? labels_json(labels) : labels_text(labels));
}

}  // namespace

void add_list_command(Command& program) {
  const auto settings = std::make_shared<ListSettings>();
  Command command = program.subcommand("list", "List the builds or the labels in a database");
  const Choices<Subject> subjects{{"builds", Subject::Builds}, {"labels", Subject::Labels}};
  command.option({.names = "WHAT", .value_name = subjects.words(), .help = "builds or labels", .required = true},
                 settings->subject, subjects);
  add_query_options(command, settings->query);
  add_table_format_option(command, settings->format);
  command.on_run([settings] {
    return run_confined({.queries = {settings->query}, .reads_debug_files = false},
                        [&] { return run_list(*settings); });
  });
}

}  // namespace cfgprof
