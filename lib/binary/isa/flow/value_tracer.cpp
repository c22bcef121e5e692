#include "binary/isa/flow/value_tracer.h"

#include <algorithm>
#include <utility>

namespace cfgprof {
namespace {

using Kind = SymbolicValue::Kind;

constexpr int kMaxDepth = 6;
constexpr std::size_t kMaxValues = 16;
constexpr std::int64_t kMaxStepsPerInstruction = 1000;
constexpr std::int64_t kStepsPerSearch = 16;

Operand in_register(Register which) { return {.kind = Operand::Kind::Register, .width = 8, .base = which}; }
SymbolicValue constant(std::int64_t value) { return {.constant = static_cast<std::uint64_t>(value)}; }
SymbolicValue unknown(InstructionIndex at, const Operand& place) {
  return {.kind = Kind::Scaled, .index = {at, place}};
}
bool is_unknown(const SymbolicValue& value) {
  return value.kind == Kind::Scaled && value.constant == 0 && value.stride == 1;
}

bool defines(const DecodedInstruction& instruction, const Operand& place) {
  if (place.is_register()) return instruction.writes(place.base);
  return instruction.instruction.writes_memory && instruction.opcode != Opcode::Push &&
         (instruction.first.same_place(place) || instruction.source_of(place));
}

void add_value(Values& values, const SymbolicValue& value) {
  const auto same = std::ranges::find_if(values, [&](const SymbolicValue& other) {
    return other.kind == value.kind && other.constant == value.constant && other.table == value.table &&
           other.stride == value.stride && other.width == value.width;
  });
  if (same == values.end()) {
    if (values.size() < kMaxValues) values.push_back(value);
  } else if (same->index.at != value.index.at) {
    same->index.place = {};  // indexed in several places, so no single bound holds
  }
}

/// Adds each left value to each right value, leaving out the sums that would have two non-constant terms.
Values sums(const Values& left, const Values& right) {
  Values result;
  for (const SymbolicValue& a : left) {
    for (const SymbolicValue& b : right) {
      if (a.kind != Kind::Constant && b.kind != Kind::Constant) continue;
      SymbolicValue sum = a.kind == Kind::Constant ? b : a;
      sum.constant = a.constant + b.constant;
      add_value(result, sum);
    }
  }
  return result;
}

SymbolicValue scaled(InstructionIndex at, Register index, std::uint64_t stride) {
  return {.kind = Kind::Scaled, .stride = stride, .index = {at, in_register(index)}};
}

}  // namespace

bool is_stack_slot(const CodeConventions& conventions, const Operand& operand) {
  return operand.is_memory() && operand.index == Register::None &&
         (operand.base == conventions.stack_pointer || operand.base == conventions.frame_pointer);
}

ValueTracer::ValueTracer(const CodeConventions& conventions, const InstructionGraph& graph)
    : conventions_(conventions),
      graph_(graph),
      visited_in_(graph.size()),
      steps_left_(kMaxStepsPerInstruction * graph.size()) {}

// NOLINTBEGIN(misc-no-recursion): kMaxDepth bounds it

Values ValueTracer::trace(InstructionIndex at, const Operand& operand, int depth) {
  if (operand.is_constant()) return {constant(operand.value)};
  Values values;
  if (operand.is_register()) values = trace_place(at, operand, depth);
  if (operand.is_memory()) values = trace_load(at, operand, depth);
  if (values.empty()) values.push_back(unknown(at, operand));
  return values;
}

Values ValueTracer::trace_place(InstructionIndex at, const Operand& place, int depth) {
  Values values;
  if (depth >= kMaxDepth) return values;
  for (const InstructionIndex definition : definitions_of(at, place)) {
    const Values results = result_of(definition, place, depth + 1);
    if (results.empty()) add_value(values, unknown(at, place));
    for (const SymbolicValue& value : results) add_value(values, is_unknown(value) ? unknown(at, place) : value);
  }
  return values;
}

/// What the index adds to an address.
Values ValueTracer::trace_index(InstructionIndex at, const Operand& memory, int depth) {
  const SymbolicValue as_index = scaled(at, memory.index, memory.scale);
  if (!conventions_.builds_addresses)
    return memory.scale > 1 ? Values{as_index} : trace(at, in_register(memory.index), depth);
  const bool is_load = graph_[at].instruction.reads_memory;
  if (is_load && (memory.scale > 1 || memory.index_width != 0)) return {as_index};
  // It may also be the table itself, or an entry that is added to the label from which entries count.
  Values values = {as_index};
  for (SymbolicValue value : trace(at, in_register(memory.index), depth)) {
    if (value.kind == Kind::Entry && value.constant == 0 && value.unit == 1 && !is_load) {
      value.is_signed |= memory.index_is_signed && memory.index_width == value.width;
      value.unit = memory.scale;
      add_value(values, value);
    } else if (memory.scale == 1 &&
               (value.kind == Kind::Constant || (value.kind == Kind::Scaled && value.stride > 1))) {
      add_value(values, value);
    }
  }
  return values;
}

Values ValueTracer::trace_address(InstructionIndex at, const Operand& memory, int depth) {
  if (memory.thread_relative) return {};
  Values values = {constant(memory.value)};
  if (memory.index != Register::None) values = sums(values, trace_index(at, memory, depth));
  if (memory.base != Register::None) values = sums(values, trace(at, in_register(memory.base), depth));
  return values;
}

Values ValueTracer::trace_load(InstructionIndex at, const Operand& memory, int depth) {
  if (is_stack_slot(conventions_, memory)) return trace_place(at, memory, depth);
  // A plain field of some object is no table entry, and tracing the object would be most of the work.
  const bool may_be_entry = memory.index != Register::None || (memory.value == 0 && memory.width >= 4) ||
                            (conventions_.builds_addresses && memory.width == 8);
  if (!may_be_entry) return {};
  Values values;
  for (const SymbolicValue& address : trace_address(at, memory, depth)) {
    if (address.kind != Kind::Scaled || address.constant == 0 || address.stride < memory.width) {
      add_value(values, unknown(at, memory));
      continue;
    }
    add_value(values, {.kind = Kind::Entry,
                       .width = memory.width,
                       .table = address.constant,
                       .stride = address.stride,
                       .index = address.index});
  }
  return values;
}

Values ValueTracer::result_of(InstructionIndex at, const Operand& place, int depth) {
  const DecodedInstruction& instruction = graph_[at];
  const Operand& source = instruction.second;
  if (instruction.opcode == Opcode::CopyPair) {
    const std::optional<Operand> half = instruction.source_of(place);
    return half ? trace(at, *half, depth) : Values{};
  }
  if (!instruction.first.same_place(place)) return {};  // such as a base register that a load steps on
  switch (instruction.opcode) {
    case Opcode::Copy:
    case Opcode::LoadPage:
      return trace(at, source, depth);
    case Opcode::LoadAddress:
      return trace_address(at, source, depth);
    case Opcode::Add:
      return sums(trace(at, instruction.left(), depth), trace(at, source, depth));
    case Opcode::SignExtend: {
      Values values = trace(at, source, depth);
      for (SymbolicValue& value : values) value.is_signed |= value.width == source.width;
      return values;
    }
    case Opcode::ConditionalCopy: {
      Values values = trace(at, instruction.left(), depth);
      for (const SymbolicValue& value : trace(at, source, depth)) add_value(values, value);
      return values;
    }
    case Opcode::ShiftLeft:
      if (!instruction.first.is_register() || !source.is_constant() || source.value > 6 || source.value < 1) return {};
      return {scaled(at, instruction.left().base, std::uint64_t{1} << source.value)};
    default:
      return {};
  }
}

// NOLINTEND(misc-no-recursion)

std::vector<InstructionIndex> ValueTracer::definitions_of(InstructionIndex at, const Operand& place) {
  std::vector<InstructionIndex> definitions;
  std::vector<InstructionIndex> pending = {at};
  ++search_;
  steps_left_ -= kStepsPerSearch;
  while (!pending.empty() && steps_left_ > 0) {
    const InstructionIndex next = pending.back();
    pending.pop_back();
    graph_.for_each_predecessor(next, [&](InstructionIndex earlier, bool /*jumped*/) {
      --steps_left_;
      if (std::exchange(visited_in_[earlier], search_) == search_) return;
      (defines(graph_[earlier], place) ? definitions : pending).push_back(earlier);
    });
  }
  return definitions;
}

}  // namespace cfgprof
