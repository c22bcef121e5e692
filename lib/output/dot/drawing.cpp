#include "output/dot/drawing.h"

#include <algorithm>

#include "base/number_text.h"
#include "output/shared/captions.h"

namespace cfgprof {
namespace {

// An arrow to or from a fold must carry this share of the shown block's count, unless it is in the spanning tree.
constexpr double kMinDrawnShare = 0.1;

Node node_of(const Folding& folding, BlockId block) {
  return {folding.shows(block) ? Node::Kind::Block : Node::Kind::Fold, index_of(folding.owners[index_of(block)])};
}

bool is_fold(const Node& node) { return node.kind == Node::Kind::Fold; }

void add_edge(Arrow& arrow, const FunctionProfile& function, std::size_t edge) {
  const EdgeProfile& profile = function.edges[edge];
  if (arrow.edges == 0 || profile.count > function.edges[arrow.hottest_edge].count) arrow.hottest_edge = edge;
  ++arrow.edges;
  arrow.count += Count::of(profile);
  const std::optional<Interval> doubt = doubt_of(profile);
  if (arrow.doubt || doubt) {
    const Interval sum = arrow.doubt.value_or(Interval{arrow.probability, arrow.probability});
    const Interval own = doubt.value_or(Interval{profile.probability, profile.probability});
    arrow.doubt = Interval{sum.low + own.low, std::min(sum.high + own.high, 1.0)};
  }
  // A block is sure to leave by one of its edges.
  if (arrow.edges > 1 && arrow.edges == function.cfg.block(function.cfg.edges[edge].from).edge_count)
    arrow.doubt.reset();
  arrow.probability += profile.probability;
}

std::vector<Arrow> all_arrows(const FunctionProfile& function, const Folding& folding) {
  std::vector<Arrow> arrows;
  std::map<std::pair<Node, Node>, std::size_t> merged;
  for (std::size_t i = 0; i < function.cfg.edges.size(); ++i) {
    const Edge& edge = function.cfg.edges[i];
    const Node from = node_of(folding, edge.from);
    const Node to = edge.to ? node_of(folding, *edge.to) : Node{Node::Kind::Outside, i};
    if (is_fold(from) && to.kind != Node::Kind::Block) continue;

    std::size_t position = arrows.size();
    if (is_fold(from) || is_fold(to)) position = merged.try_emplace({from, to}, position).first->second;
    if (position == arrows.size()) arrows.push_back({.from = from, .to = to});
    add_edge(arrows[position], function, i);
    if (folding.in_tree[i]) arrows[position].in_tree = true;
  }
  return arrows;
}

/// A fold's edges start in different blocks, so their probabilities cannot be added. Derives them from counts.
void set_fold_probabilities(std::vector<Arrow>& arrows, const FunctionProfile& function, const Folding& folding) {
  std::vector<Count> leaving(function.blocks.size());
  for (std::size_t i = 0; i < function.blocks.size(); ++i) {
    const Node from = node_of(folding, block_id(i));
    if (!is_fold(from)) continue;
    const Block& block = function.cfg.blocks[i];
    if (block.edge_count == 0) leaving[from.index] += Count::of(function.blocks[i]);
    for (std::size_t edge = block.first_edge; edge < block.first_edge + block.edge_count; ++edge) {
      const std::optional<BlockId> to = function.cfg.edges[edge].to;
      if (!to || node_of(folding, *to) != from) leaving[from.index] += Count::of(function.edges[edge]);
    }
  }
  for (Arrow& arrow : arrows) {
    if (!is_fold(arrow.from)) continue;
    const Count& all = leaving[arrow.from.index];
    arrow.probability = share_of(arrow.count.value.to_double(), all.value.to_double());
    const auto share_against = [](Frequency own, Frequency others) {
      return others == Frequency() ? 1 : share_of(own.to_double(), (own + others).to_double());
    };
    arrow.doubt.reset();
    if (!all.interval) continue;
    arrow.doubt = Interval{share_against(arrow.count.low(), all.high() - arrow.count.high()),
                           share_against(arrow.count.high(), all.low() - arrow.count.low())};
  }
}

enum class ArrowPriority : std::uint8_t { Never, IfRoom, Always };

ArrowPriority priority_of(const Arrow& arrow, const FunctionProfile& function) {
  if (arrow.in_tree) return ArrowPriority::Always;
  if (is_fold(arrow.from)) {
    const double explained = share_of(arrow.count.value.to_double(), function.blocks[arrow.to.index].count.to_double());
    return explained >= kMinDrawnShare ? ArrowPriority::IfRoom : ArrowPriority::Never;
  }
  if (is_fold(arrow.to)) return arrow.probability >= kMinDrawnShare ? ArrowPriority::IfRoom : ArrowPriority::Never;
  return function.cfg.blocks[arrow.from.index].edge_count <= 2 ? ArrowPriority::Always : ArrowPriority::IfRoom;
}

}  // namespace

Drawing plan_drawing(const FunctionProfile& function, std::size_t max_blocks) {
  Drawing drawing{.folding = fold_cold_blocks(function, max_blocks), .blocks = {function.cfg.entry}};
  for (std::size_t i = 0; i < function.blocks.size(); ++i) {
    if (!drawing.folding.shows(block_id(i))) drawing.folds[drawing.folding.owners[i]].add(function.blocks[i]);
    if (drawing.folding.shows(block_id(i)) && block_id(i) != function.cfg.entry) drawing.blocks.push_back(block_id(i));
  }

  std::vector<Arrow> arrows = all_arrows(function, drawing.folding);
  set_fold_probabilities(arrows, function, drawing.folding);
  std::ranges::stable_sort(arrows, std::greater{}, [](const Arrow& arrow) { return arrow.count.value; });

  std::size_t room = max_blocks;
  for (const Arrow& arrow : arrows) {
    const ArrowPriority priority = priority_of(arrow, function);
    if (priority == ArrowPriority::Always || (priority == ArrowPriority::IfRoom && room > 0)) {
      drawing.arrows.push_back(arrow);
      if (priority == ArrowPriority::IfRoom) --room;
    } else if (!is_fold(arrow.from)) {
      UndrawnEdges& undrawn = drawing.undrawn[block_id(arrow.from.index)];
      undrawn.edges += arrow.edges;
      undrawn.probability += arrow.probability;
    }
  }
  return drawing;
}

}  // namespace cfgprof
