#include "analysis/infer/blend.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "analysis/infer/flow_profile.h"
#include "graph/infrequent.h"
#include "model/evidence/event_cost.h"

namespace cfgprof {
namespace {

/// Traces estimate a function's counts better than a few ticks do, so `scale_to_counter` shrinks towards 1 by this
/// many pseudo-ticks.
constexpr double kPseudoTicksOfTraces = 3;
/// Entries are held by ever firmer measurements, the last to about 1%. A firm one at once would drag all counts along,
/// before the loops' trips could give way.
constexpr std::array kEventsThatHold = {4.0, 200.0, 20'000.0};
/// Below this, `keep_traced_total` is not worth its fit.
constexpr double kNegligibleShortness = 0.1;

double instructions_run(const Cfg& cfg, std::span<const double> counts) {
  double instructions = 0;
  for (std::size_t block = 0; block < cfg.blocks.size(); ++block)
    instructions += counts[block] * cfg.blocks[block].instruction_count;
  return instructions;
}

/// Where traces end early, the blocks before the end are overcounted and those after it undercounted, while their total
/// is right. A fit settles near their geometric mean, which is less. This raises the measurements to make up.
void keep_traced_total(const Cfg& cfg, const TraceTallies& tallies, const FlowNetwork& network, double traced_share,
                       Observations& observations) {
  constexpr double kMaxFactor = 4;
  std::vector<double> traced;
  traced.reserve(tallies.blocks.size());
  for (const Traversals& block : tallies.blocks) traced.push_back(block.executions / traced_share);
  const double factor = instructions_run(cfg, traced) / instructions_run(cfg, fit_flow(network, observations).counts);
  if (!std::isnormal(factor)) return;
  for (Measurement& measurement : std::span(observations.measurements).first(traced.size()))
    measurement.exposure /= std::clamp(factor, 1 / kMaxFactor, kMaxFactor);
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

Blend::Blend(AnalysedFunction function, const ModuleEvidence& evidence)
    : function_(std::move(function)),
      evidence_(&evidence),
      tallies_(tally_traces(cfg(), evidence)),
      traced_share_(traced_share_of(cfg(), tallies_, evidence)),
      observations_{.outcomes = std::vector<Outcomes>(cfg().edges.size())} {
  if (traced_share_ > 0) observe_traces(function_, tallies_, evidence.tracing_source(), traced_share_, observations_);
  observe_ticks(cfg(), evidence, traced_share_, observations_);
  if (!observations_.measurements.empty()) network_ = build_network(function_, observations_);
}

void Blend::fit(std::span<const CalleeReport> callees) {
  if (!network_) return;
  if (observations_.shortness > kNegligibleShortness)
    keep_traced_total(cfg(), tallies_, *network_, traced_share_, observations_);
  callees_.assign(callees.begin(), callees.end());
  for (const CalleeReport& callee : callees) {
    if (callee.correction == 0 || traced_share_ == 0) continue;
    // Traces give the first measurements, one for each block. Theirs already allow for the traced share.
    Measurement measurement = observations_.measurements[index_of(callee.block)];
    measurement.exposure /= callee.correction * traced_share_;
    measurement.weight = callee.weight * callee.share;
    if (measurement.weight > 0) observations_.measurements.push_back(measurement);
  }
  flow_ = fit_flow(*network_, observations_);
  scale_ = scale_to_counter(cfg(), *evidence_, *network_, flow_);
  add_up_times();
}

void Blend::hold_entries(double wanted) {
  if (!network_ || !std::isnormal(wanted / entries())) return;
  FittedFlow before = flow_;
  for (const double events : kEventsThatHold) {
    // A step that is within the measurement's error is left to a firmer one.
    if (std::abs(std::log(wanted / entries())) < std::sqrt(2 / events)) continue;
    const std::uint32_t node = network_->graph.entry;
    observations_.measurements.push_back({.block = block_id(node),
                                          .events = events,
                                          .exposure = events * entries() / (flow_.counts[node] * wanted),
                                          .variance = 1 / events});
    refit_flow(*network_, observations_, flow_);
    observations_.measurements.pop_back();
  }
  // Entries that nothing measured must not move what is well measured, nor may the scaling of a fit that fell short.
  constexpr double kMaxLogScaling = 0.05;
  const double moved = std::log(instructions_run(cfg(), flow_.counts) / instructions_run(cfg(), before.counts));
  if (flow_.effective_events[network_->graph.entry] < 1 && std::abs(moved) > kMaxLogScaling) flow_ = std::move(before);
  if (std::abs(std::log(wanted / entries())) < kMaxLogScaling) scale_ *= wanted / entries();
}

double Blend::entries() const { return network_ ? scale_ * entries_of(*network_, flow_) : 0; }

double Blend::count_of(BlockId block) const { return network_ ? scale_ * flow_.counts[index_of(block)] : 0; }

double Blend::count_of_edge(std::size_t edge) const {
  return network_ ? count_of(cfg().edges[edge].from) * flow_.probabilities[network_->arc_of_edge[edge]] : 0;
}

double Blend::worth_of_entries(double traces) const {
  if (!network_) return 0;
  return flow_.effective_events[network_->graph.entry] * (observations_.measurements.front().variance + (1 / traces));
}

void Blend::add_up_times() {
  block_times_.assign(cfg().blocks.size(), 0);
  for (std::size_t block = 0; block < block_times_.size(); ++block) {
    // The ticks that a system call held back took no time here.
    bool follows_system_call = false;
    for (const Instruction& instruction : cfg().instructions_of(block_id(block))) {
      if (std::exchange(follows_system_call, instruction.kind == InstructionKind::System)) continue;
      for (const Tick& tick : evidence_->ticks_in({instruction.address, instruction.end()}))
        block_times_[block] += tick.nanoseconds;
    }
  }
  for (const CalleeReport& callee : callees_)
    block_times_[index_of(callee.block)] += count_of(callee.block) * callee.share * callee.nanoseconds;
  time_ = std::reduce(block_times_.begin(), block_times_.end());
  const LoopForest& loops = function_.estimate.loops;
  loop_times_.assign(loops.loops.size(), 0);
  for (std::size_t block = 0; block < block_times_.size(); ++block) {
    if (block_times_[block] == 0) continue;
    for (auto loop = loops.innermost[block]; loop; loop = loops.loops[index_of(*loop)].parent)
      loop_times_[index_of(*loop)] += block_times_[block];
  }
}

double Blend::inclusive_nanoseconds() const { return time_; }

double Blend::round_nanoseconds(BlockId block) const {
  const std::optional<LoopId> loop = function_.estimate.loops.innermost[index_of(block)];
  return loop && network_ ? loop_times_[index_of(*loop)] : std::max(time_, callers_round_);
}

FunctionProfile Blend::profile(double infrequent_share) const {
  FunctionProfile profile{.cfg = cfg(), .loops = function_.estimate.loops, .dropped_ranges = tallies_.dropped_runs};
  for (const Block& block : cfg().blocks) {
    std::uint64_t samples = 0;
    for (const Tick& tick : evidence_->ticks_in(block.range)) samples = saturating_add(samples, tick.count);
    profile.blocks.push_back(
        {.samples = samples, .simulated_miss_rate = tallies_.simulated_miss_rates[profile.blocks.size()]});
    profile.samples = saturating_add(profile.samples, samples);
  }
  for (std::size_t edge = 0; edge < cfg().edges.size(); ++edge) {
    const double prior = function_.estimate.probabilities[edge].to_double();
    profile.edges.push_back({.probability = prior,
                             .static_probability = prior,
                             .observed = observations_.outcomes[edge].seen,
                             .misprediction_rate = tallies_.misprediction_rates[edge]});
  }
  if (!network_) return profile;

  FittedFlow flow = flow_;
  for (double& count : flow.counts) count *= scale_;
  std::vector<double> rounds(block_times_.size());
  for (std::size_t block = 0; block < block_times_.size(); ++block) rounds[block] = round_nanoseconds(block_id(block));
  apply_flow(*network_, flow, {tallies_, observations_, traced_share_, evidence_->mean_period(), block_times_, rounds},
             profile);
  mark_infrequent(profile.blocks, infrequent_share);
  return profile;
}

FunctionProfile blend(AnalysedFunction function, const ModuleEvidence& evidence, double infrequent_share) {
  Blend alone(std::move(function), evidence);
  alone.fit();
  return alone.profile(infrequent_share);
}

}  // namespace cfgprof
