#include "analysis/infer/counter_scale.h"

#include <algorithm>

#include "model/evidence/event_cost.h"

namespace cfgprof {
namespace {

/// Traces estimate a function's counts better than a few ticks do, so the factor is shrunk towards 1 by this many
/// pseudo-ticks.
constexpr double kPseudoTicksOfTraces = 3;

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

}  // namespace

bool counts_executions(std::optional<PeriodUnit> unit) {
  return unit == PeriodUnit::Instructions || unit == PeriodUnit::Branches || unit == PeriodUnit::TakenBranches;
}

double scale_to_counter(const Cfg& cfg, const ModuleEvidence& evidence, const FlowNetwork& network,
                        const FittedFlow& flow) {
  const std::optional<PeriodUnit> unit = evidence.common_unit();
  if (!unit || !counts_executions(unit)) return 1;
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

}  // namespace cfgprof
