#include <memory>

#include "base/log.h"
#include "cli/commands/commands.h"
#include "cli/confined_run.h"
#include "cli/options/query_options.h"
#include "cli/results/explorer_output.h"
#include "cli/results/graph_output.h"
#include "cli/results/output.h"
#include "cli/results/subject_output.h"
#include "cli/results/timeline_output.h"
#include "options/values.h"
#include "query/function/call_graph_report.h"
#include "query/function/function_report.h"

namespace cfgprof {
namespace {

struct ReportSettings {
  Query query;
  std::optional<std::string> function;
  GraphOutput output;
  SubjectOptions subject;
  TimelineOutput timeline;
};

Result<int> show_calls(const Catalogue& catalogue, const ReportSettings& settings) {
  std::optional<FunctionName> focus;
  if (settings.function) {
    ASSIGN_OR_RETURN(focus, find_function(catalogue, *settings.function, terminal_progress()));
  }
  ASSIGN_OR_RETURN(const CallGraph graph, report_call_graph(catalogue, focus, terminal_progress()));
  return show_call_graph(graph, settings.output);
}

Result<int> run_report(const ReportSettings& settings) {
  RETURN_IF_ERROR(settings.subject.check(settings.output));
  RETURN_IF_ERROR(settings.timeline.check(settings.output));
  if (settings.timeline.wanted && (settings.subject.lines || settings.subject.call_graph)) {
    return wrong_usage("choose one of --lines, --callgraph and --timeline");
  }
  ASSIGN_OR_RETURN(const Catalogue catalogue, open_catalogue(settings.query));
  if (settings.subject.call_graph) return show_calls(catalogue, settings);
  if (settings.output.format() == GraphFormat::Html) {
    return show_explorer(catalogue, settings.function, settings.output);
  }
  ASSIGN_OR_RETURN(const FunctionReport report, report_function(catalogue, settings.function,
                                                                settings.output.infrequent_share, terminal_progress()));
  if (report.context.counts == CountKind::Static) {
    log_note("{} has no samples in the selection, so this is its static estimate", report.function.cfg.name);
  }
  if (settings.timeline.wanted)
    return settings.timeline.show(catalogue, report.context, report.function, settings.output);
  return settings.subject.show(report.context, report.function, report.why_no_source, settings.output, report.samples);
}

}  // namespace

void add_report_command(Command& program) {
  const auto settings = std::make_shared<ReportSettings>();
  Command command = program.subcommand("report", "Draw a function's control-flow graph in heat colours");
  command.option({"FUNCTION", "", "A name, 0xADDRESS or MODULE+0xADDRESS [the hottest]"}, settings->function,
                 parse_name);
  add_query_options(command, settings->query);
  add_source_options(command, settings->query.debug);
  settings->subject.add_options(command);
  settings->output.add_options(command);
  settings->timeline.add_options(command);
  command.examples(
      "  cfgprof report\n"
      "  cfgprof report --lines\n"
      "  cfgprof report --callgraph -o calls.svg\n"
      "  cfgprof report sqlite3VdbeExec --since 2h -o vdbe.html");
  command.on_run([settings] {
    return run_confined({.queries = {settings->query},
                         .output = settings->output.file,
                         .runs_programs = settings->output.is_drawn() || settings->timeline.wanted},
                        [&] { return run_report(*settings); });
  });
}

}  // namespace cfgprof
