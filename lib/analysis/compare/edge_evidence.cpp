#include "analysis/compare/edge_evidence.h"

#include <algorithm>
#include <functional>
#include <queue>
#include <utility>

#include "analysis/infer/cost_model.h"
#include "analysis/infer/trace_tallies.h"
#include "model/evidence/event_cost.h"

namespace cfgprof {
namespace {

// The longest traces that look-ahead gives.
constexpr double kMaxLookaheadInstructions = 4096;
constexpr double kMaxLookaheadBranches = 1024;
/// The depth of the hardware's branch stack, where the samples do not show it.
constexpr double kDefaultBranchStackDepth = 32;
/// The shortest path back into a function through its caller: a return, a jump and a call.
constexpr double kReentryLength = 3;
/// Bounds the search in a large function. The longest path tried is then a lower bound on the cycle's length.
constexpr std::size_t kMaxBlocksSearched = 200;

/// Infers the depth of the hardware's branch stack: each branch's weight is the sample's period divided by the depth.
double branch_stack_depth(const Cfg& cfg, const ModuleEvidence& evidence) {
  const Source& source = evidence.tracing_source();
  Tally samples;
  Tally branches;
  for (const Block& block : cfg.blocks) {
    for (const Tick& tick : evidence.ticks_in(block.range)) {
      if (tick.is_traced) samples += {.count = tick.count, .weight = tick.nanoseconds / nanoseconds_per(source.unit)};
    }
    for (const TakenBranch& branch : evidence.branches_in(block.range)) branches += branch.tally;
  }
  if (samples.weight <= 0 || branches.weight <= 0) return kDefaultBranchStackDepth;
  const double period = samples.weight / static_cast<double>(samples.count);
  return period * static_cast<double>(branches.count) * executions_per_weight(source) / branches.weight;
}

/// Bounds how often one trace can traverse an edge: the trace's length, divided by the length of the shortest cycle
/// through the edge. Dijkstra's algorithm finds that among the edges that traces took.
class TraversalBound {
 public:
  TraversalBound(const Cfg& cfg, const TraceTallies& tallies, const ModuleEvidence& evidence)
      : cfg_(cfg),
        tallies_(tallies),
        in_instructions_(evidence.tracing_source().kind == SourceKind::Lookahead),
        trace_length_(in_instructions_ ? kMaxLookaheadInstructions : branch_stack_depth(cfg, evidence)) {}

  [[nodiscard]] double for_edge(std::size_t edge) const {
    return std::clamp(trace_length_ / std::max(shortest_cycle(edge), 1.0), 1.0, kMaxLookaheadBranches);
  }

 private:
  using Arrival = std::pair<double, BlockId>;

  [[nodiscard]] Arrival along(const Edge& edge, double length) const {
    if (!edge.to) return {length + kReentryLength, cfg_.entry};
    return {length + (in_instructions_ || edge.kind == EdgeKind::Fallthrough ? 0 : 1), *edge.to};
  }

  [[nodiscard]] double shortest_cycle(std::size_t start) const {
    std::priority_queue<Arrival, std::vector<Arrival>, std::greater<>> nearest;
    nearest.push(along(cfg_.edges[start], 0));
    std::vector<bool> reached(cfg_.blocks.size());
    double length = 0;
    for (std::size_t searched = 0; !nearest.empty() && searched < kMaxBlocksSearched;) {
      const auto [distance, id] = nearest.top();
      nearest.pop();
      if (reached[index_of(id)]) continue;
      reached[index_of(id)] = true;
      ++searched;
      const Block& block = cfg_.block(id);
      length = distance + (in_instructions_ ? block.instruction_count : 0);
      if (id == cfg_.edges[start].from) break;
      if (block.end == BlockEnd::Return) nearest.emplace(length + kReentryLength, cfg_.entry);
      for (std::size_t edge = block.first_edge; edge < block.first_edge + block.edge_count; ++edge) {
        if (tallies_.edges[edge].count > 0) nearest.push(along(cfg_.edges[edge], length));
      }
    }
    return length;
  }

  const Cfg& cfg_;
  const TraceTallies& tallies_;
  bool in_instructions_;  // or else in taken branches
  double trace_length_;
};

/// Sets each edge's `others` to the totals of its sibling edges.
void sum_other_edges(std::span<EdgeEvidence> edges, double ticks_in_block) {
  for (EdgeEvidence& edge : edges) {
    EdgeCounts& sum = edge.others;
    sum.ticks = ticks_in_block;
    for (const EdgeEvidence& other : edges) {
      if (&other == &edge) continue;
      sum.traversals += other.own.traversals;
      sum.traces = std::max(sum.traces, other.own.traces);  // not a sum: one trace can take many cases of a switch
      sum.executions += other.own.executions;
      sum.max_per_trace = std::max(sum.max_per_trace, other.own.max_per_trace);
      sum.ticks += other.own.ticks;
    }
  }
}

}  // namespace

std::vector<EdgeEvidence> edge_evidence_of(const FunctionProfile& function, const ModuleEvidence& evidence,
                                           double design_effect) {
  const Cfg& cfg = function.cfg;
  const TraceTallies tallies = tally_traces(cfg, evidence);
  const TraversalBound bound(cfg, tallies, evidence);
  std::vector<EdgeEvidence> edges(cfg.edges.size());
  for (std::size_t index = 0; index < cfg.blocks.size(); ++index) {
    const Block& block = cfg.blocks[index];
    if (block.edge_count < 2) continue;
    const std::size_t end = block.first_edge + block.edge_count;
    double traces = 0;
    double flags = 0;
    for (std::size_t edge = block.first_edge; edge < end; ++edge) {
      traces += tallies.edges[edge].traces;
      flags += std::max(static_cast<double>(function.edges[edge].observed) - tallies.edges[edge].count, 0.0);
    }
    const bool is_traced = traces > flags;
    for (std::size_t edge = block.first_edge; edge < end; ++edge) {
      const Traversals& seen = tallies.edges[edge];
      const double flagged = std::max(static_cast<double>(function.edges[edge].observed) - seen.count, 0.0);
      EdgeCounts own{.traversals = flagged, .traces = flagged};
      if (is_traced) own = {seen.count, seen.min_traces, seen.executions, seen.count > 0 ? bound.for_edge(edge) : 1};
      if (const auto& to = cfg.edges[edge].to) own.ticks = static_cast<double>(function.blocks[index_of(*to)].samples);
      edges[edge] = {
          .fitted = function.edges[edge], .own = own, .is_traced = is_traced, .design_effect = design_effect};
    }
    // The ticks of a block that jumps to itself are counted already, as those of that edge's target.
    const bool loops = std::ranges::count(cfg.edges_from(block_id(index)), block_id(index), &Edge::to) > 0;
    sum_other_edges(std::span(edges).subspan(block.first_edge, block.edge_count),
                    loops ? 0 : static_cast<double>(function.blocks[index].samples));
  }
  return edges;
}

}  // namespace cfgprof
