#include <fmt/core.h>

#include <array>

#include "base/text.h"
#include "model/profile/doubt.h"
#include "output/dot/dot_style.h"
#include "output/dot/graphviz.h"
#include "output/dot/pictures.h"
#include "output/shared/call_selection.h"
#include "output/shared/wording.h"
#include "output/text/listings.h"

namespace cfgprof {
namespace {

constexpr std::size_t kNameColumns = 40;

std::string_view measure_suffix(const CallGraph& graph) {
  if (graph.counts == CountKind::Static) return " of work";
  return graph.measure.is_time() ? " of time" : " of events";
}

std::string node_statement(const CallGraph& graph, std::uint32_t index, const CallHeat& heat) {
  const CallNode& node = graph.nodes[index];
  const Colour colour = heat_colour(heat.step(node));
  const std::array<std::string, 2> numbers{node.share > 0 ? percent(node.share).append(measure_suffix(graph)) : "",
                                           node.calls.high() == Frequency() ? "" : "×" + calls_text(graph, node.calls)};
  const std::string inclusive =
      percent(node.inclusive_share) == percent(node.share) || !graph.has_stacks
          ? ""
          : fmt::format("<tr><td>{} with callees</td></tr>", markup_escaped(percent(node.inclusive_share)));
  const Module& binary = node.function.module;
  const std::string module =
      binary.path.empty() ? "imported" : excerpt(binary.name(), kNameColumns) + printable(graph.names.suffix(binary));
  return fmt::format(
      "  F{0} [id=F{0}, fillcolor=\"{1}\", fontcolor=\"{2}\", peripheries={3}, tooltip=\"{4}&#10;Calls {5}&#10;Heat "
      "{6}\", "
      "label=<<table border=\"0\" cellspacing=\"0\" cellpadding=\"1\"><tr><td><b>{7}</b></td></tr><tr><td>{8}</td></tr>"
      "<tr><td>{9}</td></tr>{10}</table>>];\n",
      index, hex_of(colour), hex_of(text_colour_on(colour)), graph.focus == index ? 2 : 1,
      counted(node.samples, "sample"),
      graph.has_stacks && node.calls.high() == Frequency() ? "not counted" : count_in_full(node.calls), heat.step(node),
      dot::label_text(brief_name(node.function.name, kNameColumns), kNameColumns),
      dot::label_text(module, width_of(module)), dot::label_text(joined(numbers, "  "), kNameColumns), inclusive);
}

std::string arc_statement(const CallGraph& graph, const CallArc& arc, const CallHeat& heat) {
  const unsigned step = heat.step(arc);
  const std::string to = arc.callee ? fmt::format("F{}", *arc.callee) : fmt::format("unknown{}", arc.caller);
  const std::string unknown = fmt::format(
      "  {} [label=\"unknown targets\", style=\"rounded,dashed\", tooltip=\"Targets of indirect calls that no sample "
      "recorded\"];\n",
      to);
  const std::string tooltip =
      arc.is_counted ? fmt::format("Calls {}&#10;Seen {}", count_in_full(Count::of(arc)), counted(arc.observed, "time"))
                     : "Seen in stacks, which do not count calls";
  const std::array<std::string, 3> label{
      arc.inclusive_share > 0 ? percent(arc.inclusive_share).append(measure_suffix(graph)) : "",
      arc.is_counted ? "×" + calls_text(graph, Count::of(arc)) : "",
      arc.is_counted && arc.is_indirect && arc.callee ? probability_text(arc.share, arc.share_interval) : ""};
  const bool was_seen = arc.observed > 0 || arc.inclusive_share > 0;
  return fmt::format(
      "{0}  F{1} -> {2} [label=\"{3}\", penwidth={4:.2f}, style={5}, arrowhead={6}, color=\"{7}\", weight={8}, "
      "tooltip=\"{9}\", labeltooltip=\"{9}\"];\n",
      arc.callee ? "" : unknown, arc.caller, to, joined(label, "\\n"),
      1 + (2.0 * step * step / kHottestStep / kHottestStep), was_seen ? "solid" : "dashed",
      arc.is_indirect ? "diamond" : "normal", hex_of(dot::line_colour(step)), 1 + (step / 10), tooltip);
}

}  // namespace

std::string call_graph_dot(const CallGraph& graph, const ViewOptions& options) {
  constexpr std::array<std::string_view, 2> kLegend{
      "──▶ call seen in samples   - -▶ estimated call   ×N: number of calls",
      "──◆ indirect call, with this target's share"};
  const CallSelection selection = CallSelection::of(graph, options.max_blocks);
  const CallHeat heat(graph, options.heat);
  std::string text = fmt::format(
      "digraph calls {{\n"
      "  graph [fontname=monospace, fontsize=11, rankdir=LR, nodesep=0.15, ranksep=0.3, pad=0.2, tooltip=\" \", {}];\n"
      "  node [fontname=monospace, fontsize=10, shape=box, style=filled, margin=\"0.06,0.03\", color=\"{}\"];\n"
      "  edge [fontname=monospace, fontsize=10, arrowsize=0.7];\n",
      dot::caption(call_graph_title(graph), call_graph_summary(graph, selection), kLegend), hex_of(dot::kGrey));
  for (std::uint32_t node = 0; node < graph.nodes.size(); ++node) {
    if (selection.shows[node]) text += node_statement(graph, node, heat);
  }
  for (const std::uint32_t arc : selection.arcs) text += arc_statement(graph, graph.arcs[arc], heat);
  return text + "}\n";
}

Result<std::string> call_graph_html(const CallGraph& graph, const ViewOptions& options) {
  ASSIGN_OR_RETURN(const std::string svg, draw_svg(call_graph_dot(graph, options)));
  return fmt::format(
      "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
      "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
      "<title>{}</title>\n{}<pre>{}</pre>\n</html>\n",
      markup_escaped(call_graph_title(graph)), std::string_view(svg).substr(svg.find("<svg")),
      markup_escaped(call_graph_text(graph, {.heat = options.heat, .max_blocks = options.max_blocks})));
}

}  // namespace cfgprof
