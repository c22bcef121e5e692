#include "analysis/infer/blend.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "analysis/infer/fit.h"
#include "analysis/infer/intervals.h"
#include "analysis/infer/observations.h"
#include "graph/infrequent.h"
#include "model/evidence/event_cost.h"

namespace cfgprof {
namespace {

/// With this effective sample size the prior hardly matters, and a jump counts as measured.
constexpr double kMinSizeToBeMeasured = 10;
/// A probability that the fit changed by less than this still counts as static.
constexpr double kNoticeableChange = 0.01;
/// Traces estimate a function's counts better than a few ticks do, so `scale_to_counter` shrinks towards 1 by this
/// many pseudo-ticks.
constexpr double kPseudoTicksOfTraces = 3;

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

void apply_to_block(const FlowNetwork& network, const FittedFlow& flow, BlockId id, FunctionProfile& profile) {
  const Block& block = profile.cfg.block(id);
  const double count = flow.counts[index_of(id)];
  profile.blocks[index_of(id)].count = Frequency::from_double(count);
  const CountInterval bounds = interval_of_count(count, flow.effective_events[index_of(id)], 0.05);
  profile.blocks[index_of(id)].count_interval = bounds;

  const auto arcs = std::span(network.arc_of_edge).subspan(block.first_edge, block.edge_count);
  // Renormalise, since the arc that the network adds to leave an endless loop is not an edge of the CFG.
  double total = 0;
  for (const std::uint32_t arc : arcs) total += flow.probabilities[arc];
  const bool returns = exits_function(block);
  for (std::size_t i = 0; i < arcs.size(); ++i) {
    EdgeProfile& edge = profile.edges[block.first_edge + i];
    edge.count = Frequency::from_double(count * flow.probabilities[arcs[i]]);
    edge.probability = flow.probabilities[arcs[i]] / (returns ? 1 : total);
    const bool certain = arcs.size() == 1 && !returns;
    edge.interval = certain ? Interval{1, 1} : interval_of_probability(edge.probability, flow.effective_sizes[arcs[i]]);
    edge.count_interval = {Frequency::from_double(bounds.low.to_double() * edge.interval->low),
                           Frequency::from_double(bounds.high.to_double() * edge.interval->high)};
  }
}

/// Caps a jump's effective sample size at one outcome for each trace and edge. A few traces from an unusual phase of
/// the program can hold most of its outcomes, and the measurements around it come from those same traces.
void cap_size_by_traces(const Block& block, const TraceTallies& tallies, double traced_share,
                        const FlowNetwork& network, FittedFlow& flow) {
  double traces = 0;
  for (const Traversals& edge : std::span(tallies.edges).subspan(block.first_edge, block.edge_count)) {
    traces += edge.traces;
  }
  if (traces == 0 || traced_share == 0 || exits_function(block)) return;
  for (const std::uint32_t arc : std::span(network.arc_of_edge).subspan(block.first_edge, block.edge_count)) {
    flow.effective_sizes[arc] = std::min(flow.effective_sizes[arc], traces / traced_share);
  }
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

/// The share of the function's time that was sampled by a source of traces. It is smoothed with one pseudo-sample that
/// has the share of the whole module.
double traced_share_of(const Cfg& cfg, const TraceTallies& tallies, const ModuleEvidence& evidence) {
  if (std::ranges::none_of(tallies.blocks, [](const Traversals& block) { return block.count > 0; })) return 0;
  double count = 0;
  double time = 0;
  double traced = 0;
  for (const Block& block : cfg.blocks) {
    for (const Tick& tick : evidence.ticks_in(block.range)) {
      count += static_cast<double>(tick.count);
      time += tick.nanoseconds;
      traced += tick.is_traced ? tick.nanoseconds : 0;
    }
  }
  // With no untraced tick, there is no evidence that the function ran while the other sources were sampling.
  return traced == time ? 1 : ((count * traced / time) + evidence.traced_share()) / (count + 1);
}

double events_in(const Instruction& instruction, PeriodUnit unit, double taken) {
  switch (instruction.kind) {
    case InstructionKind::ConditionalJump:
      return unit == PeriodUnit::TakenBranches ? taken : 1;
    case InstructionKind::Jump:
    case InstructionKind::IndirectJump:
    case InstructionKind::Call:
    case InstructionKind::IndirectCall:
    case InstructionKind::Return:
      return 1;
    default:
      return unit == PeriodUnit::Instructions ? 1 : 0;
  }
}

/// The factor by which to scale a function's flow so that it executes as many instructions or branches as the hardware
/// counter sampled. It is 1 for other units.
double scale_to_counter(const Cfg& cfg, const ModuleEvidence& evidence, const FlowNetwork& network,
                        const FittedFlow& flow) {
  const std::optional<PeriodUnit> unit = evidence.common_unit();
  if (!unit || evidence.count_kind() != CountKind::Absolute) return 1;
  const bool traced = evidence.traced_share() > 0;
  if (traced && unit == PeriodUnit::TakenBranches) return 1;  // the traces' weights are executions already

  double fitted = 0;
  double counted = 0;
  double ticks = 0;
  for (std::size_t index = 0; index < cfg.blocks.size(); ++index) {
    const Block& block = cfg.blocks[index];
    const double taken = block.edge_count > 0 ? flow.probabilities[network.arc_of_edge[block.first_edge]] : 0;
    for (const Instruction& instruction : cfg.instructions_of(block_id(index))) {
      fitted += flow.counts[index] * events_in(instruction, *unit, taken);
    }
    for (const Tick& tick : evidence.ticks_in(block.range)) {
      counted += tick.nanoseconds / nanoseconds_per(*unit);
      ticks += static_cast<double>(tick.count);
    }
  }
  if (ticks == 0 || fitted == 0) return 1;
  const double shrinkage = traced ? kPseudoTicksOfTraces * counted / ticks : 0;
  return (counted + shrinkage) / (fitted + shrinkage);
}

}  // namespace

FunctionProfile blend(AnalysedFunction function, const ModuleEvidence& evidence, double infrequent_share) {
  const TraceTallies tallies = tally_traces(function.cfg, evidence);
  const double traced_share = traced_share_of(function.cfg, tallies, evidence);
  Observations observations{.outcomes = std::vector<Outcomes>(function.cfg.edges.size())};
  if (traced_share > 0) observe_traces(function, tallies, evidence.tracing_source(), traced_share, observations);
  observe_ticks(function.cfg, evidence, traced_share, observations);
  std::optional<FlowNetwork> network;
  if (!observations.measurements.empty()) network = build_network(function, observations);

  FunctionProfile profile{.cfg = std::move(function.cfg),
                          .loops = std::move(function.estimate.loops),
                          .dropped_ranges = tallies.dropped_runs};
  for (const Block& block : profile.cfg.blocks) {
    std::uint64_t samples = 0;
    for (const Tick& tick : evidence.ticks_in(block.range)) samples = saturating_add(samples, tick.count);
    profile.blocks.push_back({.samples = samples});
    profile.samples = saturating_add(profile.samples, samples);
  }
  for (std::size_t edge = 0; edge < profile.cfg.edges.size(); ++edge) {
    const double prior = function.estimate.probabilities[edge].to_double();
    profile.edges.push_back({.probability = prior,
                             .static_probability = prior,
                             .observed = observations.outcomes[edge].seen,
                             .misprediction_rate = tallies.misprediction_rates[edge]});
  }
  if (!network) return profile;

  FittedFlow flow = fit_flow(*network, observations);
  const double scale = scale_to_counter(profile.cfg, evidence, *network, flow);
  for (double& count : flow.counts) count *= scale;
  // Variances add, so the source's bias combines with the sampling noise as 1/n + 1/max.
  for (double& size : flow.effective_sizes) size /= 1 + (size / observations.max_effective_size);
  for (std::size_t index = 0; index < profile.blocks.size(); ++index) {
    const Block& block = profile.cfg.blocks[index];
    cap_size_by_traces(block, tallies, traced_share, *network, flow);
    apply_to_block(*network, flow, block_id(index), profile);
    const Origin origin = origin_of(profile, block_id(index), observations.outcomes);
    for (EdgeProfile& edge : std::span(profile.edges).subspan(block.first_edge, block.edge_count)) edge.origin = origin;
  }
  const std::uint32_t entry = network->graph.entry;
  const double entries = flow.counts[entry] * flow.probabilities[network->graph.first_arc[entry]];
  profile.entries = Frequency::from_double(entries);
  profile.entries_interval = interval_of_count(entries, flow.effective_events[entry], 0.05);
  mark_unmeasured_call_ends(profile);
  mark_infrequent(profile.blocks, infrequent_share);
  return profile;
}

}  // namespace cfgprof
