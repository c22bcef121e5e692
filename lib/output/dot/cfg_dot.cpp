#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "model/profile/doubt.h"
#include "output/dot/dot_style.h"
#include "output/dot/drawing.h"
#include "output/dot/pictures.h"
#include "output/shared/captions.h"
#include "output/shared/wording.h"

namespace cfgprof {
namespace {

using dot::label_text;

constexpr std::size_t kMaxDrawnLines = 20;
constexpr std::size_t kMaxInfrequentBlockLines = 8;
constexpr std::size_t kMaxLineColumns = 56;

std::string dot_id(const Node& node) {
  constexpr std::array<std::string_view, 3> kPrefixes{"B", "fold", "outside"};
  return fmt::format("{}{}", kPrefixes.at(static_cast<std::size_t>(node.kind)), node.index);
}

std::string_view line_style(Origin origin) {
  constexpr std::array<std::string_view, 4> kStyles{"style=solid", "style=dashed", "style=dashed, arrowhead=empty",
                                                    "style=dotted, arrowhead=empty"};
  return kStyles.at(static_cast<std::size_t>(origin));
}

std::string evidence_tooltip(const EdgeProfile& edge) {
  std::string text = fmt::format("&#10;Origin: {}, seen {}", name_of(edge.origin), counted(edge.observed, "time"));
  if (edge.interval) {
    text += fmt::format("&#10;90% interval: {:.2f}% to {:.2f}%", 100 * edge.interval->low, 100 * edge.interval->high);
  }
  if (edge.misprediction_rate) text += fmt::format("&#10;Mispredicted: {:.2f}%", 100 * *edge.misprediction_rate);
  return text + fmt::format("&#10;Static estimate: {:.2f}%", 100 * edge.static_probability);
}

/// In a graph, "jne B7" is easier to follow than an address.
void name_jump_target(std::string& jump, std::span<const Edge> edges) {
  if (edges.empty() || (edges[0].kind != EdgeKind::Taken && edges[0].kind != EdgeKind::Jump)) return;
  const std::optional<BlockId> to = edges[0].to;
  const std::size_t address = jump.find(" 0x");
  if (to && address != std::string::npos) jump = fmt::format("{} {}", jump.substr(0, address), block_name(*to));
}

/// Writes the DOT statements of one function's Drawing.
class GraphWriter {
 public:
  GraphWriter(const FunctionProfile& function, const Drawing& drawing, const ViewOptions& options, bool is_time)
      : is_time_(is_time),
        function_(function),
        drawing_(drawing),
        options_(options),
        heat_(function, options.heat),
        totals_(totals_of(function)) {}

  [[nodiscard]] std::string write(std::string_view graph_attributes) const {
    std::string text = fmt::format(
        "digraph cfg {{\n"
        "  graph [fontname=monospace, fontsize=11, nodesep=0.3, ranksep=0.3, pad=0.2, tooltip=\" \", {}];\n"
        "  node [fontname=monospace, fontsize=10, shape=box, margin=0.01, width=0, height=0, color=\"{}\"];\n"
        "  edge [fontname=monospace, fontsize=10, arrowsize=0.7];\n",
        graph_attributes, hex_of(dot::kGrey));
    for (const BlockId id : drawing_.blocks) text += block(id);
    for (const auto& [owner, totals] : drawing_.folds) text += fold(owner, totals);
    for (const Arrow& each : drawing_.arrows) {
      if (each.to.kind == Node::Kind::Outside) text += outside(each.to);
      text += arrow(each);
    }
    return text + "}\n";
  }

 private:
  [[nodiscard]] std::string time_share(std::uint64_t samples) const {
    if (samples == 0) return {};
    return sample_share_text(samples, totals_.samples) + (is_time_ ? " of time" : " of events");
  }

  [[nodiscard]] std::string block_body(BlockId id) const {
    const bool infrequent = function_.blocks[index_of(id)].infrequent;
    std::vector<ListingLine> lines =
        block_listing(function_, id, infrequent ? kMaxInfrequentBlockLines : kMaxDrawnLines);
    if (!lines.empty()) name_jump_target(lines.back().text, function_.cfg.edges_from(id));
    if (const auto undrawn = drawing_.undrawn.find(id); undrawn != drawing_.undrawn.end()) {
      lines.push_back({.text = fmt::format("+ {} not drawn, {}", counted(undrawn->second.edges, "edge"),
                                           percent(undrawn->second.probability))});
    }
    std::string body;
    for (const ListingLine& line : lines) body += label_text(line.text, kMaxLineColumns).append(dot::kLineBreak);
    return body;
  }

  [[nodiscard]] std::string block(BlockId id) const {
    constexpr double kBodyPaleness = 0.62;
    const Block& code = function_.cfg.block(id);
    const BlockProfile& profile = function_.blocks[index_of(id)];
    const unsigned step = heat_.step(profile.count);
    const Colour colour = heat_colour(step);

    const std::array<std::string, 2> numbers{"×" + count_text(Count::of(profile)), time_share(profile.samples)};
    std::string rows = fmt::format(
        R"(<tr><td align="left"><b>{}</b>&nbsp;{:x}&nbsp;</td><td align="right"><b>{}</b></td></tr>)", block_name(id),
        function_.cfg.shown(code.range.start), label_text(joined(numbers, "  "), kMaxLineColumns));
    if (const std::string roles = block_roles(function_, id); !roles.empty()) {
      rows += fmt::format(R"(<tr><td colspan="2" align="left" cellpadding="1">&nbsp;<i>{}</i></td></tr>)", roles);
    }
    if (const SourcePosition* at =
            line_position(function_.source, code.first_instruction + code.instruction_count - 1)) {
      rows += fmt::format(
          R"(<tr><td colspan="2" align="left" cellpadding="1">&nbsp;{}</td></tr>)",
          label_text(place_text(function_.source, *at) + "  " + line_text(function_, *at), kMaxLineColumns));
    }
    if (const std::string body = block_body(id); !body.empty()) {
      rows += fmt::format(R"(<tr><td colspan="2" align="left" bgcolor="{}"><font color="black">{}</font></td></tr>)",
                          hex_of(mix(colour, kWhite, kBodyPaleness)), body);
    }
    const bool is_boundary = id == function_.cfg.entry || code.edge_count == 0 || code.end == BlockEnd::TailCall;
    return fmt::format(
        "  {0} [id={0}, style=\"filled{1}\", fillcolor=\"{2}\", fontcolor=\"{3}\", peripheries={4}, "
        "tooltip=\"{0}: {5:#x} to {6:#x}&#10;Count {7}{8}&#10;Heat {9}&#10;{10}\", label=<{11}{12}</table>>];\n",
        block_name(id), code.in_cold_part ? ",dashed" : "", hex_of(colour), hex_of(text_colour_on(colour)),
        is_boundary ? 2 : 1, function_.cfg.shown(code.range.start), function_.cfg.shown(code.range.end),
        count_in_full(Count::of(profile)), profile.infrequent ? " (infrequent)" : "", step,
        counted(profile.samples, "sample"), dot::kTable, rows);
  }

  [[nodiscard]] std::string fold(BlockId owner, const BlockTotals& folded) const {
    const Colour colour = heat_colour(heat_.step(folded.hottest.value));
    const std::string time = time_share(folded.samples);
    return fmt::format(
        "  {0} [id={0}, shape=folder, style=filled, fillcolor=\"{1}\", fontcolor=\"{2}\", margin=\"0.08,0.04\", "
        "label=\"{3} folded{4}\", tooltip=\"{5:.2f}% of block executions&#10;Hottest count {6}\"];\n",
        dot_id({Node::Kind::Fold, index_of(owner)}), hex_of(colour), hex_of(text_colour_on(colour)),
        counted(folded.blocks, "block"), time.empty() ? "" : "\\n" + time,
        100 * share_of(folded.executions, totals_.executions), count_in_full(folded.hottest));
  }

  [[nodiscard]] std::string outside(const Node& node) const {
    const bool known = function_.cfg.edges[node.index].target.has_value();
    return fmt::format(
        "  {0} [id={0}, style=\"rounded,filled{1}\", fillcolor=white, margin=\"0.12,0.06\", tooltip=\"{2}\", "
        "label=<{3}>];\n",
        dot_id(node), known ? "" : ",dashed", known ? "Another function" : "Not known from the code",
        label_text(target_name(function_, node.index), kMaxLineColumns));
  }

  [[nodiscard]] std::string node_name(const Node& node) const {
    if (node.kind == Node::Kind::Block) return block_name(block_id(node.index));
    if (node.kind == Node::Kind::Fold) return counted(drawing_.folds.at(block_id(node.index)).blocks, "folded block");
    const std::optional<ElfAddress> target = function_.cfg.edges[node.index].target;
    return target ? fmt::format("{:#x}", raw(*target)) : "unknown target";
  }

  [[nodiscard]] std::string arrow(const Arrow& arrow) const {
    const Edge& edge = function_.cfg.edges[arrow.hottest_edge];
    const EdgeProfile& profile = function_.edges[arrow.hottest_edge];
    const bool is_one_edge = arrow.edges == 1 && arrow.from.kind == Node::Kind::Block;
    const double probability = std::min(arrow.probability, 1.0);
    const unsigned step = heat_.step(arrow.count.value);

    const std::string label = edge_label(options_.edge_labels, arrow.count, probability, arrow.doubt);
    const std::string tooltip =
        fmt::format("{} -> {}&#10;Probability {:.2f}%&#10;Count {} ({}){}", node_name(arrow.from), node_name(arrow.to),
                    100 * probability, count_in_full(arrow.count),
                    is_one_edge ? std::string(name_of(edge.kind)) : counted(arrow.edges, "edge"),
                    is_one_edge ? evidence_tooltip(profile) : "");
    // Heavy edges are laid out short and straight, so the hot path reads down the page.
    const long weight = 1 + std::lround(probability * step / 10);
    return fmt::format(
        "  {} -> {} [label=\"{}\", penwidth={:.2f}, {}{}, color=\"{}\", weight={}, tooltip=\"{}\", "
        "labeltooltip=\"{}\"];\n",
        dot_id(arrow.from), dot_id(arrow.to), label, 1 + probability, line_style(profile.origin),
        is_one_edge && edge.kind == EdgeKind::Taken ? ", dir=both, arrowtail=dot" : "", hex_of(dot::line_colour(step)),
        weight, tooltip, tooltip);
  }

  bool is_time_;
  const FunctionProfile& function_;
  const Drawing& drawing_;
  const ViewOptions& options_;
  HeatMeter heat_;
  BlockTotals totals_;
};

}  // namespace

std::string cfg_dot(const ProfileContext& context, const FunctionProfile& function, const ViewOptions& options) {
  constexpr std::array<std::string_view, 2> kLegend{
      "Probability: ──▶ measured   - -▶ blended   - -▷ inferred   ···▷ static   ●── jump taken",
      "Double border: entry or exit.   ×N: number of executions."};
  const Drawing drawing = plan_drawing(function, options.max_blocks);
  return GraphWriter(function, drawing, options, context.measure.is_time())
      .write(dot::caption(function.cfg.name, summary_lines(context, function, folded_totals(function, drawing.folding)),
                          kLegend));
}

}  // namespace cfgprof
