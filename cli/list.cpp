#include <memory>

#include "commands.h"
#include "common/values.h"
#include "export/summary_json.h"
#include "output.h"
#include "query_options.h"
#include "report/tables.h"

namespace cfgprof {
namespace {

enum class Subject : std::uint8_t { Builds, Labels };

struct Settings {
  Query query;
  Subject subject = Subject::Builds;
  TableFormat format = TableFormat::Text;
};

Result<int> run(const Settings& settings) {
  const bool json = settings.format == TableFormat::Json;
  ASSIGN_OR_RETURN(const Catalogue catalogue, Catalogue::open(settings.query));
  if (settings.subject == Subject::Labels) {
    ASSIGN_OR_RETURN(const std::vector<LabelSummary> labels, catalogue.labels());
    return deliver(json ? labels_json(labels) : labels_text(labels));
  }
  std::vector<BuildSummary> builds;
  for (const StoredBuild& build :
       settings.query.selection.takes_all() ? catalogue.builds() : catalogue.sampled_builds()) {
    builds.push_back(build.summary);
  }
  return deliver(json ? builds_json(builds) : builds_text(builds));
}

}  // namespace

void add_list_command(Command& program) {
  const auto settings = std::make_shared<Settings>();
  Command command = program.subcommand("list", "List the builds or the labels in a database");
  const Choices<Subject> subjects{{"builds", Subject::Builds}, {"labels", Subject::Labels}};
  command.option({.names = "WHAT", .value_name = subjects.words(), .help = "builds or labels", .required = true},
                 settings->subject, subjects);
  add_query_options(command, settings->query);
  add_table_format_option(command, settings->format);
  command.on_run([settings] { return run(*settings); });
}

}  // namespace cfgprof
