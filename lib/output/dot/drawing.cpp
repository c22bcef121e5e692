#include "output/dot/drawing.h"

#include <algorithm>

#include "base/number_text.h"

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
  arrow.count += profile.count;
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
  std::vector<double> leaving(function.blocks.size());
  for (std::size_t i = 0; i < function.blocks.size(); ++i) {
    const Node from = node_of(folding, block_id(i));
    if (!is_fold(from)) continue;
    const Block& block = function.cfg.blocks[i];
    if (block.edge_count == 0) leaving[from.index] += function.blocks[i].count.to_double();
    for (std::size_t edge = block.first_edge; edge < block.first_edge + block.edge_count; ++edge) {
      const std::optional<BlockId> to = function.cfg.edges[edge].to;
      if (!to || node_of(folding, *to) != from) leaving[from.index] += function.edges[edge].count.to_double();
    }
  }
  for (Arrow& arrow : arrows) {
    if (is_fold(arrow.from)) arrow.probability = share_of(arrow.count.to_double(), leaving[arrow.from.index]);
  }
}

enum class ArrowPriority : std::uint8_t { Never, IfRoom, Always };

ArrowPriority priority_of(const Arrow& arrow, const FunctionProfile& function) {
  if (arrow.in_tree) return ArrowPriority::Always;
  if (is_fold(arrow.from)) {
    const double explained = share_of(arrow.count.to_double(), function.blocks[arrow.to.index].count.to_double());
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
  std::ranges::stable_sort(arrows, std::greater{}, &Arrow::count);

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
