#include "analysis/infer/cost_model.h"

#include "model/evidence/event_cost.h"

namespace cfgprof {
namespace {

// docs/internals/estimates.md says how these figures were found.
constexpr double kDelayAtBlockStart = 0.35;

/// The nanoseconds that an instruction typically takes. Ticks during that time land on the next instruction (skid).
double delay_after(const Instruction& instruction) {
  switch (instruction.kind) {
    case InstructionKind::System:
    case InstructionKind::String:
      return 20;
    case InstructionKind::Atomic:
    case InstructionKind::Divide:
      return 5;
    case InstructionKind::Float:
      return 0.5;
    case InstructionKind::Multiply:
    case InstructionKind::Call:
    case InstructionKind::IndirectCall:
      return 0.3;
    default:
      break;
  }
  const double own = instruction.kind == InstructionKind::Move ? 0.07 : 0.12;
  const double load = instruction.kind == InstructionKind::Stack ? 0.04 : 0.2;
  return own + (instruction.reads_memory ? load : 0) + (instruction.writes_memory ? 0.22 : 0);
}

}  // namespace

double wait_at(std::span<const Instruction> block, std::size_t position) {
  if (position == 0) return kDelayAtBlockStart;
  const Instruction& before = block[position - 1];
  const bool fused = block[position].kind == InstructionKind::ConditionalJump && before.writes_flags;
  return fused && !before.reads_memory ? 0.02 : delay_after(before);
}

double executions_per_weight(const Source& source) {
  if (source.kind == SourceKind::Lookahead) return 1;
  return nanoseconds_per(source.unit) / nanoseconds_per(PeriodUnit::TakenBranches);
}

}  // namespace cfgprof
