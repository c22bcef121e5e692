#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "analysis/recover/function_table.h"
#include "analysis/recover/observed_jump.h"
#include "analysis/recover/return_analysis.h"
#include "binary/isa/instruction_graph.h"
#include "binary/isa/x86_64/jump_tables.h"

namespace cfgprof {

constexpr std::uint64_t kMaxFunctionBytes = 8U << 20;
/// Over all the indirect jumps of one function. Jumps past it stay unresolved.
constexpr std::size_t kMaxIndirectEdges = 1U << 18;

struct InstructionFlow {
  static constexpr InstructionIndex kNone = UINT32_MAX;

  /// Where a direct jump leads within the function, or a call's landing pad.
  InstructionIndex link = kNone;
  bool reached = false;
  bool starts_block = false;
  bool is_landing_pad = false;
  bool never_returns = false;  // for a call
};

struct IndirectFlow {
  std::vector<JumpTarget> targets;     // within the function, by address
  std::vector<ElfAddress> departures;  // observed, and outside it
  bool resolved = false;               // without the help of observations
};

/// Which of a function's instructions are code, and where each can lead.
struct FunctionFlow {
  InstructionGraph graph;
  std::vector<InstructionFlow> instructions;
  std::map<InstructionIndex, IndirectFlow> indirect_jumps;
};

Result<FunctionFlow> trace_flow(const FunctionTable& table, const ReturnAnalysis& returns, FunctionId function,
                                std::span<const ObservedJump> observed);

}  // namespace cfgprof
