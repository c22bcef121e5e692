#include <memory>

#include "base/log.h"
#include "base/text.h"
#include "cli/commands/commands.h"
#include "cli/confined_run.h"
#include "cli/options/query_options.h"
#include "cli/results/output.h"
#include "options/values.h"
#include "output/json/documents.h"
#include "output/text/tables.h"
#include "query/findings/ranking_findings.h"
#include "query/summary/breakdown.h"
#include "query/summary/ranking.h"
#include "query/summary/unnamed_code.h"

namespace cfgprof {
namespace {

constexpr std::size_t kTextRows = 25;

struct TopSettings {
  Query query;
  TableFormat format = TableFormat::Text;
  std::optional<std::size_t> limit;
  std::string by = "function";
  bool inclusive = false;
};

Result<int> run_top(const TopSettings& settings) {
  const bool json = settings.format == TableFormat::Json;
  const std::size_t limit = settings.limit.value_or(json ? 0 : kTextRows);
  Inclusion inclusion = json ? Inclusion::Shown : Inclusion::None;
  if (settings.inclusive) inclusion = Inclusion::Ordered;
  ASSIGN_OR_RETURN(const Catalogue catalogue, open_catalogue(settings.query));
  for (const std::string& note : unnamed_code_notes(catalogue)) log_note(note);
  if (lower_case(settings.by) != "function") {
    ASSIGN_OR_RETURN(const Breakdown rows, break_down(catalogue, settings.by, inclusion, limit, terminal_progress()));
    return write_result(json ? breakdown_json(rows) : breakdown_text(rows, fitted_to_output({})));
  }
  ASSIGN_OR_RETURN(Ranking ranking, rank_functions(catalogue, limit, terminal_progress(), inclusion));
  if (const Result<> added = add_findings(catalogue, ranking, terminal_progress()); !added) {
    log_warning("findings are missing: " + added.error().message);
  }
  return write_result(json ? top_json(ranking) : top_text(ranking, fitted_to_output({})));
}

}  // namespace

void add_top_command(Command& program) {
  const auto settings = std::make_shared<TopSettings>();
  Command command = program.subcommand("top", "List the hottest functions, and what is worth changing in them");
  add_query_options(command, settings->query);
  add_debug_option(command, settings->query.debug);
  add_table_format_option(command, settings->format);
  command.option(
      {"-n,--limit", "N", fmt::format("List this many rows; 0 lists all [{} as text, all as JSON]", kTextRows)},
      settings->limit, parse_whole_number);
  command.option({"--by", "WHAT", "Sum by function, inlined, line, binary, thread or a label's key [function]"},
                 settings->by, parse_text);
  command.flag("--inclusive", "Count the time of callees too, and order by that", settings->inclusive);
  command.examples(
      "  cfgprof top --inclusive\n"
      "  cfgprof top --by inlined --binary app\n"
      "  cfgprof top --by command --since 1h");
  command.on_run(
      [settings] { return run_confined({.queries = {settings->query}}, [&] { return run_top(*settings); }); });
}

}  // namespace cfgprof
