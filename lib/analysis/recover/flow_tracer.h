#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "analysis/recover/amendments.h"
#include "analysis/recover/function_table.h"
#include "analysis/recover/return_analysis.h"
#include "binary/isa/flow/instruction_graph.h"
#include "binary/isa/flow/jump_resolver.h"

namespace cfgprof {

constexpr std::uint64_t kMaxFunctionBytes = 8U << 20;
/// The limit for all the indirect jumps of one function together. Jumps past it stay unresolved.
constexpr std::size_t kMaxIndirectEdges = 1U << 18;

/// What tracing has found out about one instruction.
struct InstructionFlow {
  static constexpr InstructionIndex kNone = UINT32_MAX;

  /// Where a direct jump leads within the function, or a call's landing pad.
  InstructionIndex link = kNone;
  bool reached = false;
  bool starts_block = false;
  bool is_landing_pad = false;
  bool never_returns = false;  // for a call
};

/// The targets of one indirect jump.
struct IndirectFlow {
  std::vector<JumpTarget> targets;          // within the function, by address
  std::vector<ElfAddress> outside_targets;  // seen at run time, outside the function
  bool resolved = false;                    // by static analysis alone
};

/// Which of a function's instructions are code, and where each can lead.
struct FunctionFlow {
  InstructionGraph graph;
  std::vector<InstructionFlow> instructions;
  std::map<InstructionIndex, IndirectFlow> indirect_jumps;
};

Result<FunctionFlow> trace_flow(const FunctionTable& table, const ReturnAnalysis& returns, FunctionId function,
                                const Amendments& amendments);

}  // namespace cfgprof
