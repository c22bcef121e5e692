#include <memory>

#include "base/log.h"
#include "cli/commands/commands.h"
#include "cli/confined_run.h"
#include "cli/options/query_options.h"
#include "cli/results/output.h"
#include "options/values.h"
#include "output/json/documents.h"
#include "output/text/tables.h"
#include "query/summary/ranking.h"

namespace cfgprof {
namespace {

constexpr std::size_t kTextRows = 25;

struct TopSettings {
  Query query;
  TableFormat format = TableFormat::Text;
  std::optional<std::size_t> limit;
};

Result<int> run_top(const TopSettings& settings) {
  const bool json = settings.format == TableFormat::Json;
  ASSIGN_OR_RETURN(const Catalogue catalogue, open_catalogue(settings.query));
  ASSIGN_OR_RETURN(Ranking ranking,
                   rank_functions(catalogue, settings.limit.value_or(json ? 0 : kTextRows), terminal_progress()));
  if (const Result<> added = add_findings(catalogue, ranking, terminal_progress()); !added) {
    log_warning("findings are missing: " + added.error().message);
  }
  return write_result(json ? top_json(ranking) : top_text(ranking, fitted_to_output({})));
}

}  // namespace

void add_top_command(Command& program) {
  const auto settings = std::make_shared<TopSettings>();
  Command command =
      program.subcommand("top", "List the hottest functions, with findings about their branches and loops");
  add_query_options(command, settings->query);
  add_debug_option(command, settings->query.debug);
  add_table_format_option(command, settings->format);
  command.option(
      {"-n,--limit", "N", fmt::format("List this many functions; 0 lists all [{} as text, all as JSON]", kTextRows)},
      settings->limit, parse_whole_number);
  command.on_run(
      [settings] { return run_confined({.queries = {settings->query}}, [&] { return run_top(*settings); }); });
}

}  // namespace cfgprof
