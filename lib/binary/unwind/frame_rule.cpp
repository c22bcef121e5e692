#include "binary/unwind/frame_rule.h"

#include <dwarf.h>

#include <array>
#include <cstring>

namespace cfgprof {
namespace {

using MaybeWord = std::optional<std::uint64_t>;

MaybeWord plus(MaybeWord base, std::uint64_t offset) { return base ? MaybeWord(*base + offset) : base; }

MaybeWord combine_operands(std::uint8_t operation, std::uint64_t a, std::uint64_t b) {
  switch (operation) {
    case DW_OP_plus:
      return a + b;
    case DW_OP_minus:
      return a - b;
    case DW_OP_mul:
      return a * b;
    case DW_OP_and:
      return a & b;
    case DW_OP_shl:
      return b < 64 ? a << b : 0;
    case DW_OP_ge:
      return static_cast<std::int64_t>(a) >= static_cast<std::int64_t>(b) ? 1 : 0;
    default:
      return std::nullopt;
  }
}

/// Evaluates the operations that compilers, linkers and hand-written code use in unwind rules. None of those jumps.
class RuleEvaluator {
 public:
  RuleEvaluator(const RegisterValues& values, StackMemory& stack, MaybeWord frame_address)
      : values_(values), stack_(stack), frame_address_(frame_address) {}

  MaybeWord evaluate(const RuleValue& value) {
    if (value.expression.empty()) {
      return plus(value.base == RuleValue::kFrameAddress ? frame_address_ : values_.get(value.base), value.offset);
    }
    depth_ = 0;
    for (const RuleStep& step : value.expression) {
      const MaybeWord result = result_of(step);
      if (!result || depth_ == operands_.size()) return std::nullopt;
      operands_[depth_++] = *result;
    }
    return pop();
  }

 private:
  MaybeWord pop() { return depth_ > 0 ? MaybeWord(operands_[--depth_]) : std::nullopt; }

  MaybeWord result_of(const RuleStep& step) {
    const std::uint8_t operation = step.operation;
    if (operation == DW_OP_call_frame_cfa) return frame_address_;
    if (operation == DW_OP_plus_uconst) return plus(pop(), step.first);
    if (operation == DW_OP_bregx || operation == DW_OP_regx) return plus(values_.get(step.first), step.second);
    if (operation >= DW_OP_breg0 && operation <= DW_OP_breg31) {
      return plus(values_.get(operation - DW_OP_breg0), step.first);
    }
    if (operation >= DW_OP_lit0 && operation <= DW_OP_lit31) return operation - DW_OP_lit0;
    if (operation >= DW_OP_const1u && operation <= DW_OP_consts) return step.first;
    const MaybeWord last = pop();
    if (!last) return std::nullopt;
    if (operation == DW_OP_deref) return stack_.word_at(*last);
    const MaybeWord before = pop();
    return before ? combine_operands(operation, *before, *last) : std::nullopt;
  }

  const RegisterValues& values_;
  StackMemory& stack_;
  MaybeWord frame_address_;
  std::array<std::uint64_t, 8> operands_{};
  std::size_t depth_ = 0;
};

}  // namespace

std::optional<std::uint64_t> StackMemory::word_at(std::uint64_t address) {
  std::uint64_t word = 0;
  if (bytes_.size() < sizeof word || address - start_ > bytes_.size() - sizeof word) {
    was_exceeded_ = true;
    return std::nullopt;
  }
  std::memcpy(&word, &bytes_[address - start_], sizeof word);
  return word;
}

RegisterValues apply_rule(const FrameRule& rule, const RegisterValues& values, const FrameRegisters& registers,
                          StackMemory& stack) {
  const MaybeWord frame_address = RuleEvaluator(values, stack, std::nullopt).evaluate(rule.frame_address);
  RuleEvaluator evaluator(values, stack, frame_address);
  RegisterValues caller = values;
  caller.keep_only(registers.preserved);
  caller.set(registers.stack_pointer, frame_address);
  for (const FrameRule::Saved& saved : rule.saved) {
    const MaybeWord result = evaluator.evaluate(saved.place);
    if (!result || !saved.is_in_memory) {
      caller.set(saved.number, result);
    } else if (*result >= stack.start()) {  // below that, an epilogue has popped the register, and the rule lags behind
      caller.set(saved.number, stack.word_at(*result));
    }
  }
  return caller;
}

}  // namespace cfgprof
