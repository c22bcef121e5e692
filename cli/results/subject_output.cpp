#include "cli/results/subject_output.h"

#include "cli/results/output.h"
#include "output/dot/graphviz.h"
#include "output/json/call_graph_json.h"
#include "output/shared/call_graph_views.h"
#include "output/text/source_text.h"

namespace cfgprof {
namespace {

Result<std::string> render(GraphFormat format, const CallGraph& graph, const ViewOptions& view) {
  switch (format) {
    case GraphFormat::Html:
      return call_graph_html(graph, view);
    case GraphFormat::Svg:
      return draw_svg(call_graph_dot(graph, view));
    case GraphFormat::Dot:
      return call_graph_dot(graph, view);
    case GraphFormat::Json:
      return call_graph_json(graph);
    case GraphFormat::Text:
      break;
  }
  return call_graph_text(graph, view);
}

}  // namespace

void SubjectOptions::add_options(Command& command) {
  command.flag("--lines", "Show the source lines, with their heat and their conditions' taken rates", lines);
  command.flag("--callgraph", "Show who calls whom; for a function, its callers and callees", call_graph);
}

Result<> SubjectOptions::check(const GraphOutput& output) const {
  if (lines && call_graph) return wrong_usage("choose one of --lines and --callgraph");
  if (lines && output.format() != GraphFormat::Text) {
    return wrong_usage("--lines is a text view; JSON and HTML hold the source lines without it");
  }
  return {};
}

Result<int> SubjectOptions::show(const ProfileContext& context, const FunctionProfile& function,
                                 const std::string& why_no_source, const GraphOutput& output,
                                 const std::map<ElfAddress, std::uint64_t>& samples) const {
  if (!lines) return output.show(context, function);
  if (function.lines.empty()) return fail("{}", why_no_source);
  return deliver(source_text(context, function, samples, fitted_to_output(output.view)));
}

Result<int> show_call_graph(const CallGraph& graph, const GraphOutput& output) {
  warn_of_skipped(graph.skipped);
  ASSIGN_OR_RETURN(const std::string text, render(output.format(), graph, fitted_to_output(output.view)));
  return deliver(text);
}

}  // namespace cfgprof
