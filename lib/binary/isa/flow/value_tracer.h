#pragma once

#include <cstdint>
#include <vector>

#include "binary/isa/flow/instruction_graph.h"
#include "binary/isa/isa.h"

namespace cfgprof {

/// An unknown value, identified by its location: it is in `place` just before the instruction `at`.
struct TableIndex {
  InstructionIndex at = 0;
  Operand place;
};

/// A value of the form `constant` plus one term, which depends on `kind`.
struct SymbolicValue {
  enum class Kind : std::uint8_t {
    Constant,  // no term
    Scaled,    // index * stride
    Entry,     // `unit` times the `width` bytes at table + index * stride
  };

  Kind kind = Kind::Constant;
  std::uint8_t width = 0;
  bool is_signed = false;
  std::uint8_t unit = 1;
  std::uint64_t constant = 0;
  std::uint64_t table = 0;
  std::uint64_t stride = 1;
  TableIndex index;
};

using Values = std::vector<SymbolicValue>;

bool is_stack_slot(const CodeConventions& conventions, const Operand& operand);

/// Finds the values that a register can hold, by searching backwards for the instructions that set it. It follows
/// values through stack slots too.
class ValueTracer {
 public:
  /// Its work, over all calls, is bounded by a multiple of the graph's size; past that, values are unknown.
  ValueTracer(const CodeConventions& conventions, const InstructionGraph& graph);

  /// The distinct values that an operand of the instruction `at` has on the paths that lead there.
  Values trace(InstructionIndex at, const Operand& operand, int depth = 0);

 private:
  Values trace_place(InstructionIndex at, const Operand& place, int depth);
  Values trace_index(InstructionIndex at, const Operand& memory, int depth);
  Values trace_address(InstructionIndex at, const Operand& memory, int depth);
  Values trace_load(InstructionIndex at, const Operand& memory, int depth);
  Values result_of(InstructionIndex at, const Operand& place, int depth);
  std::vector<InstructionIndex> definitions_of(InstructionIndex at, const Operand& place);

  const CodeConventions& conventions_;
  const InstructionGraph& graph_;
  std::vector<std::uint32_t> visited_in_;  // for each instruction, the last search that visited it
  std::uint32_t search_ = 0;
  std::int64_t steps_left_;
};

}  // namespace cfgprof
