#include <memory>

#include "cli/commands/commands.h"
#include "cli/confined_run.h"
#include "cli/options/query_options.h"
#include "cli/results/output.h"
#include "options/values.h"
#include "output/json/documents.h"
#include "output/shared/wording.h"
#include "output/text/tables.h"
#include "query/summary/contents.h"

namespace cfgprof {
namespace {

enum class Subject : std::uint8_t { Builds, Labels };

struct ListSettings {
  Query query;
  Subject subject = Subject::Builds;
  TableFormat format = TableFormat::Text;
};

Result<int> run_list(const ListSettings& settings) {
  const bool json = settings.format == TableFormat::Json;
  if (settings.subject == Subject::Labels) {
    return list_labels(settings.query).map(json ? labels_json : labels_text).and_then(write_result);
  }
  ASSIGN_OR_RETURN(const BuildList list, list_builds(settings.query));
  if (json) return write_result(builds_json(list.builds, list.measure));
  const std::string caption = caption_of(list.measure);
  return write_result(builds_text(list.builds, list.measure) + (caption.empty() ? "" : '\n' + caption + '\n'));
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
    return run_confined({.queries = {settings->query}, .may_download = false}, [&] { return run_list(*settings); });
  });
}

}  // namespace cfgprof
