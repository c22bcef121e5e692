#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "model/profile/doubt.h"
#include "model/profile/heat.h"
#include "output/dot/dot_style.h"
#include "output/dot/drawing.h"
#include "output/dot/pictures.h"
#include "output/shared/captions.h"
#include "output/shared/diff_tables.h"
#include "output/shared/wording.h"

namespace cfgprof {
namespace {

constexpr std::size_t kMaxDiffBlocks = 30;
constexpr std::size_t kMaxDiffBlockLines = 8;
constexpr std::size_t kLineColumns = 48;

/// Blue for less time and red for more. A halving or a doubling gets the full strength.
Colour change_colour(const TimeChange& time) {
  constexpr double kMinStrength = 0.35;
  const double expected = time.baseline * time.before;
  const double doublings = expected > 0 && time.after > 0 ? std::abs(std::log2(time.after / expected)) : 1;
  const double strength = std::copysign(std::lerp(kMinStrength, 1, std::min(doublings, 1.0)), time.excess());
  return heat_colour(static_cast<unsigned>(std::lround((1 + strength) * kHottestStep / 2)));
}

/// Folding keeps the hottest blocks, so those that changed are made to look hotter than all others.
Drawing plan_around_changes(const GraphChange& graph) {
  FunctionProfile function = graph.after;
  const Frequency hottest = totals_of(function).hottest.value;
  std::vector<bool> changed(function.blocks.size());
  for (std::size_t i = 0; i < changed.size(); ++i) changed[i] = graph.blocks[i] && graph.blocks[i]->time.significant;
  for (std::size_t i = 0; i < graph.edges.size(); ++i) {
    if (!graph.edges[i] || !graph.edges[i]->significant) continue;
    const Edge& edge = function.cfg.edges[i];
    changed[index_of(edge.from)] = changed[index_of(edge.to.value_or(edge.from))] = true;
    function.edges[i].count += hottest;
  }
  for (std::size_t i = 0; i < changed.size(); ++i) {
    if (changed[i]) function.blocks[i].count += hottest;
  }
  return plan_drawing(function, kMaxDiffBlocks);
}

std::string node_id(const Node& node) { return fmt::format("n{}_{}", static_cast<int>(node.kind), node.index); }

std::string block_node(const GraphChange& graph, std::size_t index, const Measure& measure) {
  const std::optional<BlockChange>& change = graph.blocks[index];
  const bool marked = change && change->time.significant;
  const Colour colour = marked ? change_colour(change->time) : kWhite;
  std::string note = change ? "" : "not matched";
  if (marked) {
    note = fmt::format("{} → {}  {}", amount_text(change->time.before, measure),
                       amount_text(change->time.after, measure), excess_text(change->time));
  }
  std::string label =
      fmt::format("<b>{} {:x}  {}</b>{}", block_name(block_id(index)),
                  graph.after.cfg.shown(graph.after.cfg.blocks[index].range.start), note, dot::kLineBreak);
  for (const ListingLine& line : block_listing(graph.after, block_id(index), kMaxDiffBlockLines)) {
    label += dot::label_text(line.text, kLineColumns).append(dot::kLineBreak);
  }
  return fmt::format("  {} [class={}, style=\"filled{}\", fillcolor=\"{}\", fontcolor=\"{}\", label=<{}>];\n",
                     node_id({Node::Kind::Block, index}), marked ? "changed" : "plain", change ? "" : ",dashed",
                     hex_of(colour), hex_of(text_colour_on(colour)), label);
}

std::string arrow_line(const GraphChange& graph, const Arrow& arrow) {
  const std::optional<EdgeChange>& change = graph.edges[arrow.hottest_edge];
  const std::string odds = probability_text(std::min(arrow.probability, 1.0), arrow.doubt);
  std::string attributes = fmt::format("label=\"{}\"", odds);
  if (arrow.from.kind == Node::Kind::Fold) {
    attributes = "style=dotted";
  } else if (arrow.edges == 1 && change && change->significant) {
    attributes = fmt::format(R"(class=changed, penwidth=3, color="{0}", fontcolor="{0}", label="{1} → {2}")",
                             hex_of(heat_colour(arrow.probability > change->before_probability ? kHottestStep : 0)),
                             probability_text(change->before_probability, change->before_interval), odds);
  }
  return fmt::format("  {} -> {} [{}];\n", node_id(arrow.from), node_id(arrow.to), attributes);
}

}  // namespace

std::string diff_dot(const GraphChange& graph, const Measure& measure) {
  const Drawing drawing = plan_around_changes(graph);
  std::string text = fmt::format(
      "digraph diff {{\n"
      "  graph [nodesep=0.3, ranksep=0.3, pad=0.2, tooltip=\" \"];\n"
      "  node [fontname=monospace, fontsize=10, shape=box, height=0, color=\"{0}\", tooltip=\" \"];\n"
      "  edge [fontname=monospace, fontsize=10, arrowsize=0.7, color=\"{0}\", tooltip=\" \"];\n",
      hex_of(dot::kGrey));
  for (const BlockId id : drawing.blocks) text += block_node(graph, index_of(id), measure);
  for (const auto& [owner, totals] : drawing.folds) {
    text += fmt::format("  {} [shape=folder, label=\"{} folded\"];\n", node_id({Node::Kind::Fold, index_of(owner)}),
                        counted(totals.blocks, "block"));
  }
  for (const Arrow& arrow : drawing.arrows) {
    if (arrow.to.kind == Node::Kind::Outside) {
      text += fmt::format("  {} [style=rounded, label=<{}>];\n", node_id(arrow.to),
                          dot::label_text(target_name(graph.after, arrow.to.index), kLineColumns));
    }
    text += arrow_line(graph, arrow);
  }
  return text + "}\n";
}

}  // namespace cfgprof
