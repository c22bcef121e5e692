#include "analysis/infer/flow_profile.h"

#include <algorithm>
#include <cmath>

#include "analysis/infer/hidden_phases.h"
#include "analysis/infer/intervals.h"

namespace cfgprof {
namespace {

/// With this effective sample size the prior hardly matters, and a jump counts as measured.
constexpr double kMinSizeToBeMeasured = 10;
/// A probability that the fit changed by less than this still counts as static.
constexpr double kNoticeableChange = 0.01;

Origin origin_of(const FunctionProfile& profile, BlockId id, std::span<const Outcomes> outcomes) {
  const Block& block = profile.cfg.block(id);
  double effective_size = 0;
  bool informed = profile.blocks[index_of(id)].samples > 0;
  for (std::size_t edge = block.first_edge; edge < block.first_edge + block.edge_count; ++edge) {
    const std::optional<BlockId> to = profile.cfg.edges[edge].to;
    const double change = std::abs(profile.edges[edge].probability - profile.edges[edge].static_probability);
    effective_size += outcomes[edge].effective_count;
    informed = informed || change >= kNoticeableChange || (to && profile.blocks[index_of(*to)].samples > 0);
  }
  if (effective_size >= kMinSizeToBeMeasured) return Origin::Measured;
  if (effective_size > 0) return Origin::Blended;
  return informed ? Origin::Inferred : Origin::Static;
}

/// Withdraws what the fit claims about the ends of calls without evidence. No trace follows a throw to its landing pad,
/// and a call's return looks certain only because the graph has no other way out of the callee.
void mark_unmeasured_call_ends(FunctionProfile& profile) {
  for (std::size_t index = 0; index < profile.edges.size(); ++index) {
    const Edge& code = profile.cfg.edges[index];
    EdgeProfile& edge = profile.edges[index];
    const bool is_exception = code.kind == EdgeKind::Exception;
    if (!is_exception && !is_call(profile.cfg.instructions_of(code.from).back().kind)) continue;
    if ((is_exception || edge.observed == 0) && edge.origin != Origin::Static) edge.origin = Origin::Inferred;
    if (edge.origin != Origin::Measured) edge.interval.reset();
  }
}

/// The most independent outcomes that a jump's traces can be worth. A few traces from an unusual phase of the program
/// can hold most of its outcomes, and the measurements around it come from those same traces. So each trace counts at
/// most once for each edge, and an edge that few traces saw is uncertain, however much they weigh.
double max_size_by_traces(const Traversals& edge, const Traversals& all, double probability) {
  const double others = all.traces - edge.traces;
  if (edge.traces == 0 || others <= 0) return all.traces;
  return std::min(all.traces, 1 / (probability * (1 - probability) * ((1 / edge.traces) + (1 / others))));
}

class FlowApplier {
 public:
  FlowApplier(const FlowNetwork& network, const FittedFlow& flow, const FlowBasis& basis, FunctionProfile& profile)
      : network_(network), flow_(flow), basis_(basis), profile_(profile) {}

  void apply() {
    for (std::size_t index = 0; index < profile_.blocks.size(); ++index) apply_to_block(block_id(index));
    for (std::size_t index = 0; index < profile_.blocks.size(); ++index) apply_to_edges(block_id(index));
    // A function that has evidence was entered, if only before sampling began.
    const double entries = entries_of(network_, flow_);
    profile_.entries = std::max(Frequency::from_double(entries), kOnce);
    profile_.entries_interval = interval_of(network_.graph.entry, entries, profile_.cfg.entry, kOnce);
  }

 private:
  static constexpr Frequency kOnce{1};

  /// `block` is the one whose sightings tell of the node.
  [[nodiscard]] CountInterval interval_of(std::uint32_t node, double count, BlockId block, Frequency least) const {
    const double variance = basis_.observations.count_variance;
    CountInterval bounds = interval_of_count(count, flow_.effective_events[node], variance);
    if (basis_.traced_share > 0 && basis_.tallies.blocks[index_of(block)].traces == 0) {
      // The fit's own bound on code that no trace reached rests on the static estimate alone.
      const double exposure = basis_.observations.measurements[index_of(block)].exposure;
      constexpr double kFewestEvents = 1e-3;
      const double events = std::max(count * exposure, kFewestEvents);
      bounds.high = interval_of_count(events / exposure, events, variance).high;
    }
    // Of the many functions that run only once, some get a sample.
    if (is_seen_once_) bounds.low = {};
    return {std::max(bounds.low, least), std::max(bounds.high, least)};
  }

  void apply_to_block(BlockId id) {
    const auto index = static_cast<std::uint32_t>(id);
    BlockProfile& block = profile_.blocks[index];
    const bool ran = basis_.tallies.blocks[index].traces > 0 || block.samples > 0 || id == profile_.cfg.entry;
    const Frequency least = ran ? kOnce : Frequency();
    block.count = std::max(Frequency::from_double(flow_.counts[index]), least);
    block.count_interval = interval_of(index, flow_.counts[index], id, least);
  }

  /// The count and the traces of all of a block's edges together.
  [[nodiscard]] Traversals sum_of_edges(const Block& block) const {
    Traversals all;
    for (const Traversals& each : std::span(basis_.tallies.edges).subspan(block.first_edge, block.edge_count)) {
      all.count += each.count;
      all.traces += each.traces;
    }
    return all;
  }

  [[nodiscard]] double effective_size_of(const Block& block, const Traversals& all, std::size_t edge,
                                         double probability) const {
    // Variances add, so the source's bias combines with the sampling noise as 1/n + 1/max.
    double size = flow_.effective_sizes[network_.arc_of_edge[edge]];
    size /= 1 + (size / basis_.observations.max_effective_size);
    if (basis_.traced_share == 0 || exits_function(block)) return size;
    const double most = max_size_by_traces(basis_.tallies.edges[edge], all, probability) / basis_.traced_share;
    return most > 0 ? std::min(size, most) : size;
  }

  /// A trace's weight depends on how fast all its code runs, and so a little on the way that a jump goes. Unweighted
  /// outcomes have other faults, but not that one. Where the two disagree, either may be right.
  void include_unweighted_odds(const Block& block, const Traversals& all, std::size_t edge, Interval& odds) const {
    if (basis_.traced_share == 0 || block.end != BlockEnd::ConditionalJump) return;
    const double own = basis_.tallies.edges[edge].count;
    if (own == 0 || own == all.count) return;
    const double unweighted = own / all.count;
    if (unweighted >= odds.low && unweighted <= odds.high) return;
    const Interval other = interval_of_probability(unweighted, effective_size_of(block, all, edge, unweighted));
    odds = {std::min(odds.low, other.low), std::max(odds.high, other.high)};
  }

  void apply_to_edges(BlockId id) {
    const Block& block = profile_.cfg.block(id);
    const CountInterval bounds = profile_.blocks[index_of(id)].count_interval.value_or(CountInterval{});
    const auto arcs = std::span(network_.arc_of_edge).subspan(block.first_edge, block.edge_count);
    const auto edges = std::span(profile_.edges).subspan(block.first_edge, block.edge_count);
    // Renormalise, since the arc that the network adds to leave an endless loop is not an edge of the CFG.
    double total = 0;
    for (const std::uint32_t arc : arcs) total += flow_.probabilities[arc];
    const bool returns = exits_function(block);
    const Traversals all = sum_of_edges(block);
    for (std::size_t i = 0; i < arcs.size(); ++i) {
      EdgeProfile& edge = edges[i];
      edge.count = Frequency::from_double(flow_.counts[index_of(id)] * flow_.probabilities[arcs[i]]);
      edge.probability = flow_.probabilities[arcs[i]] / (returns ? 1 : total);
      Interval odds =
          arcs.size() == 1 && !returns
              ? Interval{1, 1}
              : interval_of_probability(edge.probability,
                                        effective_size_of(block, all, block.first_edge + i, edge.probability));
      if (!returns) include_unweighted_odds(block, all, block.first_edge + i, odds);
      edge.interval = odds;
      Frequency most = Frequency::from_double(bounds.high.to_double() * odds.high);
      if (const std::optional<BlockId> to = profile_.cfg.edges[block.first_edge + i].to)
        most = std::min(most, profile_.blocks[index_of(*to)].count_interval.value_or(CountInterval{}).high);
      edge.count_interval = {std::min(Frequency::from_double(bounds.low.to_double() * odds.low), edge.count),
                             std::max(most, edge.count)};
    }
    const Origin origin = origin_of(profile_, id, basis_.observations.outcomes);
    for (EdgeProfile& edge : edges) edge.origin = origin;
  }

  const FlowNetwork& network_;
  const FittedFlow& flow_;
  const FlowBasis& basis_;
  FunctionProfile& profile_;
  bool is_seen_once_ = profile_.samples <= 1 && std::ranges::all_of(basis_.tallies.blocks, [](const Traversals& block) {
                         return block.min_traces <= 1;
                       });
};

}  // namespace

void apply_flow(const FlowNetwork& network, const FittedFlow& flow, const FlowBasis& basis, FunctionProfile& profile) {
  FlowApplier(network, flow, basis, profile).apply();
  if (basis.traced_share > 0) allow_for_hidden_phases(basis, profile);
  mark_unmeasured_call_ends(profile);
}

}  // namespace cfgprof
