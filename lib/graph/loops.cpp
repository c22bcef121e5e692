#include "graph/loops.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace cfgprof {
namespace {

constexpr std::uint32_t kNone = Digraph::kOutside;

/// Finds loops in one depth-first search.
///
/// It collapses each loop into its header when the search leaves that header, so inner loops come first. As Ramalingam
/// showed, an arc need not be looked at before the search leaves the common ancestor of its ends. That keeps the side
/// entries of irreducible loops from being handed outward loop by loop, which takes quadratic time.
class LoopFinder {
 public:
  explicit LoopFinder(const Digraph& graph) : graph_(graph), nodes_(graph.node_count()) {
    arcs_.reserve(graph.arc_count());
    postorder_.reserve(graph.node_count());
    search_from(graph.entry);
    for (std::uint32_t node = 0; node < graph.node_count(); ++node) {
      if (nodes_[node].preorder == kNone) search_from(node);
    }
  }

  [[nodiscard]] LoopNest nest() const {
    LoopNest nest;
    nest.forest.innermost.resize(nodes_.size());
    nest.order.resize(nodes_.size());
    nest.position.resize(nodes_.size());
    std::uint32_t next_outside_loops = 0;
    std::vector<std::uint32_t> next_in_loop;
    for (const std::uint32_t id : postorder_ | std::views::reverse) {
      const Node& node = nodes_[id];
      const std::optional<LoopId> around = node.header == kNone ? std::nullopt : nest.forest.innermost[node.header];
      std::uint32_t& next = around ? next_in_loop[index_of(*around)] : next_outside_loops;
      const std::uint32_t first = next;
      next += node.size;
      nest.position[id] = next - 1;
      nest.order[next - 1] = id;
      nest.forest.innermost[id] = around;
      if (!node.heads_loop) continue;

      nest.forest.innermost[id] = LoopId{static_cast<std::uint32_t>(nest.forest.loops.size())};
      nest.forest.loops.push_back({.header = block_id(id),
                                   .parent = around,
                                   .depth = around ? nest.forest.loops[index_of(*around)].depth + 1 : 1,
                                   .irreducible = node.irreducible});
      nest.loop_sizes.push_back(node.size);
      next_in_loop.push_back(first);
    }
    return nest;
  }

 private:
  struct Node {
    std::uint32_t preorder = kNone;
    std::uint32_t next_arc = 0;
    std::uint32_t header = kNone;          // of the innermost enclosing loop, not counting a loop that it heads
    std::uint32_t collapsed_into = kNone;  // like `header`, but with union-find path compression
    std::uint32_t size = 1;
    std::uint32_t waiting = kNone;       // list of the arcs whose ends have it as their common ancestor
    std::uint32_t incoming = kNone;      // list of the arcs into it, or into the loop that it heads
    std::uint32_t marked_up_to = kNone;  // the loops around it are known to be irreducible up to this header
    bool heads_loop = false;
    bool irreducible = false;
  };
  struct Arc {
    std::uint32_t from;
    std::uint32_t to;
    std::uint32_t next;  // the next arc in the same `waiting` or `incoming` list
  };

  void search_from(std::uint32_t root) {
    enter(root);
    while (!path_.empty()) {
      const std::uint32_t from = path_.back();
      if (nodes_[from].next_arc == graph_.first_arc[from + 1]) {
        collapse(from);
        postorder_.push_back(from);
        path_.pop_back();
        continue;
      }
      const std::uint32_t to = graph_.targets[nodes_[from].next_arc++];
      if (to == Digraph::kOutside) continue;
      if (nodes_[to].preorder == kNone) {
        defer(from, to, from);
        enter(to);
      } else if (nodes_[to].preorder >= nodes_[root].preorder) {
        defer(from, to, deepest_ancestor_on_path(to));
      }
    }
  }

  void enter(std::uint32_t node) {
    nodes_[node].preorder = entered_++;
    nodes_[node].next_arc = graph_.first_arc[node];
    path_.push_back(node);
  }

  [[nodiscard]] std::uint32_t deepest_ancestor_on_path(std::uint32_t node) const {
    const auto preorder = [&](std::uint32_t each) { return nodes_[each].preorder; };
    return *std::prev(std::ranges::upper_bound(path_, preorder(node), {}, preorder));
  }

  void defer(std::uint32_t from, std::uint32_t to, std::uint32_t ancestor) {
    arcs_.push_back({.from = from, .to = to, .next = nodes_[ancestor].waiting});
    nodes_[ancestor].waiting = static_cast<std::uint32_t>(arcs_.size() - 1);
  }

  std::uint32_t outermost(std::uint32_t node) {
    std::uint32_t root = node;
    while (nodes_[root].collapsed_into != kNone) root = nodes_[root].collapsed_into;
    while (node != root) node = std::exchange(nodes_[node].collapsed_into, root);
    return root;
  }

  /// Marks the finished loops that an arc to `node` enters past their headers.
  void mark_side_entry(std::uint32_t node) {
    std::uint32_t last = node;
    for (std::uint32_t at = node; nodes_[at].header != kNone; at = last) {
      last = nodes_[at].marked_up_to == kNone ? nodes_[at].header : nodes_[at].marked_up_to;
      nodes_[last].irreducible = true;
    }
    while (node != last) {
      const std::uint32_t skip = std::exchange(nodes_[node].marked_up_to, last);
      node = skip == kNone ? nodes_[node].header : skip;
    }
  }

  void collapse(std::uint32_t header) {
    for (std::uint32_t id = nodes_[header].waiting; id != kNone;) {
      Arc& arc = arcs_[id];
      if (arc.to == header) {
        nodes_[header].heads_loop = true;
        members_.push_back(arc.from);
        id = arc.next;
      } else {
        mark_side_entry(arc.to);
        id = std::exchange(arc.next, std::exchange(nodes_[outermost(arc.to)].incoming, id));
      }
    }
    while (!members_.empty()) {
      const std::uint32_t member = outermost(members_.back());
      members_.pop_back();
      if (member == header) continue;
      nodes_[member].header = nodes_[member].collapsed_into = header;
      nodes_[header].size += nodes_[member].size;
      for (std::uint32_t id = nodes_[member].incoming; id != kNone; id = arcs_[id].next) {
        members_.push_back(arcs_[id].from);
      }
    }
  }

  const Digraph& graph_;
  std::vector<Node> nodes_;
  std::vector<Arc> arcs_;
  std::vector<std::uint32_t> path_;
  std::vector<std::uint32_t> postorder_;
  std::vector<std::uint32_t> members_;
  std::uint32_t entered_ = 0;
};

}  // namespace

LoopNest find_loops(const Digraph& graph) { return LoopFinder(graph).nest(); }

}  // namespace cfgprof
