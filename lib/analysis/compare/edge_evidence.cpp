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
/// Assumed where no sample shows the depth.
constexpr double kUsualBranchRecords = 32;
/// A caller's loop needs a return, a jump and a call to come back.
constexpr double kWayBackIn = 3;
/// Bounds the search in a large function. The way round is then no shorter than the last one tried.
constexpr std::size_t kMaxBlocksSearched = 200;

/// The branches that the hardware records for a sample. Each weighs the sample's period over their number.
double depth_of_records(const Cfg& cfg, const ModuleEvidence& evidence) {
  const Source& source = evidence.tracing_source();
  Tally samples;
  Tally branches;
  for (const Block& block : cfg.blocks) {
    for (const Tick& tick : evidence.ticks_in(block.range)) {
      if (tick.is_traced) samples += {.count = tick.count, .weight = tick.nanoseconds / nanoseconds_per(source.unit)};
    }
    for (const TakenBranch& branch : evidence.branches_in(block.range)) branches += branch.tally;
  }
  if (samples.weight <= 0 || branches.weight <= 0) return kUsualBranchRecords;
  const double period = samples.weight / static_cast<double>(samples.count);
  return period * static_cast<double>(branches.count) * executions_per_weight(source) / branches.weight;
}

/// Says how often one trace can pass an edge: its length, over the shortest way round that traces were seen to take.
class TraceRoom {
 public:
  TraceRoom(const Cfg& cfg, const TraceTallies& tallies, const ModuleEvidence& evidence)
      : cfg_(cfg),
        tallies_(tallies),
        in_instructions_(evidence.tracing_source().kind == SourceKind::Lookahead),
        trace_length_(in_instructions_ ? kMaxLookaheadInstructions : depth_of_records(cfg, evidence)) {}

  [[nodiscard]] double for_edge(std::size_t edge) const {
    return std::clamp(trace_length_ / std::max(way_round(edge), 1.0), 1.0, kMaxLookaheadBranches);
  }

 private:
  using Arrival = std::pair<double, BlockId>;

  [[nodiscard]] Arrival along(const Edge& edge, double length) const {
    if (!edge.to) return {length + kWayBackIn, cfg_.entry};
    return {length + (in_instructions_ || edge.kind == EdgeKind::Fallthrough ? 0 : 1), *edge.to};
  }

  [[nodiscard]] double way_round(std::size_t start) const {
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
      if (block.end == BlockEnd::Return) nearest.emplace(length + kWayBackIn, cfg_.entry);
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

/// Sets each edge's `others` from the rest of them.
void sum_other_ways(std::span<EdgeEvidence> edges, double ticks_in_block) {
  for (EdgeEvidence& edge : edges) {
    WayEvidence& sum = edge.others;
    sum.ticks = ticks_in_block;
    for (const EdgeEvidence& other : edges) {
      if (&other == &edge) continue;
      sum.passages += other.own.passages;
      sum.traces = std::max(sum.traces, other.own.traces);  // one trace can take many of a switch's ways
      sum.executions += other.own.executions;
      sum.most_in_a_trace = std::max(sum.most_in_a_trace, other.own.most_in_a_trace);
      sum.ticks += other.own.ticks;
    }
  }
}

}  // namespace

std::vector<EdgeEvidence> edge_evidence_of(const FunctionProfile& function, const ModuleEvidence& evidence,
                                           double unevenness) {
  const Cfg& cfg = function.cfg;
  const TraceTallies tallies = tally_traces(cfg, evidence);
  const TraceRoom room(cfg, tallies, evidence);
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
      const Passages& seen = tallies.edges[edge];
      const double flagged = std::max(static_cast<double>(function.edges[edge].observed) - seen.count, 0.0);
      WayEvidence own{.passages = flagged, .traces = flagged};
      if (is_traced) own = {seen.count, seen.fewest_traces, seen.executions, seen.count > 0 ? room.for_edge(edge) : 1};
      if (const auto& to = cfg.edges[edge].to) own.ticks = static_cast<double>(function.blocks[index_of(*to)].samples);
      edges[edge] = {.fitted = function.edges[edge], .own = own, .is_traced = is_traced, .unevenness = unevenness};
    }
    // A block that jumps to itself has its ticks counted for that way.
    const bool loops = std::ranges::count(cfg.edges_from(block_id(index)), block_id(index), &Edge::to) > 0;
    sum_other_ways(std::span(edges).subspan(block.first_edge, block.edge_count),
                   loops ? 0 : static_cast<double>(function.blocks[index].samples));
  }
  return edges;
}

}  // namespace cfgprof
