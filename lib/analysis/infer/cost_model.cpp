#include "analysis/infer/cost_model.h"

#include "model/evidence/event_cost.h"

namespace cfgprof {
namespace {

// docs/internals/estimates.md says how these figures were found.
constexpr double kDelayAtBlockStart = 0.16;

/// The nanoseconds that an instruction typically takes. Ticks during that time land on the next instruction (skid).
double delay_after(const Instruction& instruction) {
  switch (instruction.kind) {
    case InstructionKind::System:
      return 150;  // the end of a system call, in which the kernel holds ticks back
    case InstructionKind::String:
      return 10;
    case InstructionKind::Atomic:
    case InstructionKind::Divide:
      return 2.5;
    case InstructionKind::Float:
      return 0.23;
    case InstructionKind::Multiply:
    case InstructionKind::Call:
    case InstructionKind::IndirectCall:
      return 0.14;
    default:
      break;
  }
  const double own = instruction.kind == InstructionKind::Move ? 0.03 : 0.055;
  const double load = instruction.kind == InstructionKind::Stack ? 0.02 : 0.09;
  return own + (instruction.reads_memory ? load : 0) + (instruction.writes_memory ? 0.1 : 0);
}

}  // namespace

double wait_at(std::span<const Instruction> block, std::size_t position) {
  if (position == 0) return kDelayAtBlockStart;
  const Instruction& before = block[position - 1];
  const bool fused = block[position].kind == InstructionKind::ConditionalJump && before.writes_flags;
  return fused && !before.reads_memory ? 0.01 : delay_after(before);
}

double executions_per_weight(const Source& source) {
  if (source.kind == SourceKind::Lookahead) return 1;
  return nanoseconds_per(source.unit) / nanoseconds_per(PeriodUnit::TakenBranches);
}

}  // namespace cfgprof
