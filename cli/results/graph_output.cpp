#include "cli/results/graph_output.h"

#include "cli/results/output.h"
#include "options/values.h"
#include "output/dot/graphviz.h"
#include "output/dot/pictures.h"
#include "output/json/documents.h"
#include "output/json/profile_json.h"
#include "output/text/listings.h"
#include "web/explorer/explorer_page.h"

namespace cfgprof {
namespace {

Choices<GraphFormat> graph_formats() {
  return {{"text", GraphFormat::Text},
          {"html", GraphFormat::Html},
          {"svg", GraphFormat::Svg},
          {"dot", GraphFormat::Dot},
          {"json", GraphFormat::Json}};
}

Result<std::size_t> parse_max_blocks(std::string_view text) {
  ASSIGN_OR_RETURN(const std::uint64_t blocks, parse_whole_number(text));
  if (blocks == 0) return fail("at least one block must be shown");
  return blocks;
}

Result<std::string> render(GraphFormat format, const ProfileContext& context, const FunctionProfile& function,
                           const ViewOptions& view) {
  switch (format) {
    case GraphFormat::Html:
      return cfg_html(context, function, view);
    case GraphFormat::Svg:
      return draw_svg(cfg_dot(context, function, view));
    case GraphFormat::Dot:
      return cfg_dot(context, function, view);
    case GraphFormat::Json:
      return profile_json_head(context) + function_json(function, view.heat) + profile_json_tail({});
    case GraphFormat::Text:
      break;
  }
  return cfg_text(context, function, view);
}

}  // namespace

void GraphOutput::add_options(Command& command) {
  command.flag("--lines", "Show the source lines, with their heat and how often their branches are taken", lines);
  command.flag("--callgraph", "Show the call graph, or the named function's callers and callees", call_graph);
  command.option({"--format", graph_formats().words(), "The output format [from -o's extension, else text]"},
                 chosen_format, graph_formats());
  add_output_option(command, file);
  add_view_options(command);
}

void GraphOutput::add_view_options(Command& command) {
  const Choices<HeatScale> scales{{"relative", HeatScale::Relative}, {"absolute", HeatScale::Absolute}};
  command.option({"--heat", scales.words(), "How counts become colours [relative]"}, view.heat, scales);
  const Choices<EdgeLabels> labels{{"percent", EdgeLabels::Percent}, {"weight", EdgeLabels::Weight}};
  command.option({"--edge-labels", labels.words(), "What edges are labelled with [percent]"}, view.edge_labels, labels);
  command.option(
      {"--max-blocks", "N", fmt::format("Draw at most this many blocks, and fold the coldest [{}]", view.max_blocks)},
      view.max_blocks, parse_max_blocks);
  add_infrequent_option(command, infrequent_share);
}

GraphFormat GraphOutput::format() const {
  if (chosen_format) return *chosen_format;
  const std::string extension = extension_of(file.path);
  if (extension == "htm") return GraphFormat::Html;
  if (extension == "gv") return GraphFormat::Dot;
  return graph_formats()(extension).value_or(GraphFormat::Text);
}

Result<> GraphOutput::check() const {
  if (lines && call_graph) return wrong_usage("choose one of --lines and --callgraph");
  if (lines && format() != GraphFormat::Text) {
    return wrong_usage("--lines is a text view; JSON and HTML hold the source lines without it");
  }
  return {};
}

Result<int> GraphOutput::show(const FunctionReport& report) const {
  if (!lines) return render(format(), report.context, report.function, fitted_to_output(view)).and_then(write_result);
  if (report.function.lines.empty()) return fail("{}", report.why_no_source);
  return write_result(source_text(report.context, report.function, report.samples, fitted_to_output(view)));
}

Result<int> GraphOutput::show(const CallGraph& graph) const {
  switch (format()) {
    case GraphFormat::Html:
      return call_graph_html(graph, view).and_then(write_result);
    case GraphFormat::Svg:
      return draw_svg(call_graph_dot(graph, view)).and_then(write_result);
    case GraphFormat::Dot:
      return write_result(call_graph_dot(graph, view));
    case GraphFormat::Json:
      return write_result(call_graph_json(graph));
    case GraphFormat::Text:
      break;
  }
  return write_result(call_graph_text(graph, fitted_to_output(view)));
}

}  // namespace cfgprof
