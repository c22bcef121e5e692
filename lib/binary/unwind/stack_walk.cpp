#include "binary/unwind/stack_walk.h"

#include <algorithm>
#include <utility>

namespace cfgprof {
namespace {

constexpr std::uint64_t kWordBytes = sizeof(std::uint64_t);
/// Code with no rules is mostly hand-written, and keeps little on the stack but the registers that it saves.
constexpr std::uint64_t kMaxWordsSearched = 32;

class CallerSearch {
 public:
  CallerSearch(const ThreadState& thread, const FrameRegisters& registers, const PlaceFinder& find_place)
      : first_(thread.registers),
        registers_(registers),
        find_place_(find_place),
        memory_(first_.get(registers.stack_pointer).value_or(0), thread.stack) {}

  UnwoundStack run() {
    const std::optional<PlaceInFile> place = place_of(first_.get(registers_.program_counter).value_or(0));
    if (!place || place->rules == nullptr || place->rules->rule_at(place->offset) != nullptr) return walk(first_, true);
    if (const std::optional<GoFrame> frame = place->rules->go_frame_at(place->offset)) return walk_from_go(*frame);

    // This is a PLT, hand-written code, or code built with no unwind tables. It may have no frame, or one without a
    // frame pointer. A guess at its return address is trusted only if it leads to the thread's start.
    if (registers_.link_register) return walk_from_link(*registers_.link_register);
    if (std::optional<UnwoundStack> stack = try_return_address(0)) return std::move(*stack);
    UnwoundStack by_pointer = walk(first_, true);
    for (std::uint64_t word = 1; word < kMaxWordsSearched && by_pointer.end != StackEnd::Whole; ++word) {
      if (std::optional<UnwoundStack> stack = try_return_address(word * kWordBytes)) return std::move(*stack);
    }
    return by_pointer;
  }

 private:
  [[nodiscard]] std::optional<PlaceInFile> place_of(std::uint64_t address) const {
    return find_place_(RuntimeAddress{address});
  }

  [[nodiscard]] std::optional<std::uint64_t> counter_in(const RegisterValues& values) const {
    const std::optional<std::uint64_t> counter = values.get(registers_.program_counter);
    return counter ? std::optional(registers_.without_signature(*counter)) : std::nullopt;
  }

  /// The caller's registers, if its return address is at `slot`.
  RegisterValues returning_from(std::uint64_t slot, std::optional<std::uint64_t> frame_pointer,
                                StackMemory& memory) const {
    RegisterValues caller;
    caller.set(registers_.program_counter, memory.word_at(slot));
    caller.set(registers_.stack_pointer, slot + kWordBytes);
    caller.set(registers_.frame_pointer, frame_pointer);
    return caller;
  }

  std::optional<UnwoundStack> try_return_address(std::uint64_t distance) {
    StackMemory memory = memory_;
    return try_caller(returning_from(memory_.start() + distance, first_.get(registers_.frame_pointer), memory));
  }

  [[nodiscard]] std::optional<UnwoundStack> try_caller(const RegisterValues& caller) const {
    const std::optional<PlaceInFile> place = place_of(counter_in(caller).value_or(0));
    if (!place || place->rules == nullptr || !place->rules->follows_call(place->offset)) return std::nullopt;
    // A walk by frame pointers would reach the start whatever came before it.
    if (place->rules->rule_at(FileOffset{raw(place->offset) - 1}) == nullptr) return std::nullopt;
    UnwoundStack stack = walk(caller, false);
    return stack.end == StackEnd::Whole ? std::optional(std::move(stack)) : std::nullopt;
  }

  [[nodiscard]] UnwoundStack walk_from_link(std::uint8_t link_register) const {
    RegisterValues caller = first_;
    caller.set(registers_.program_counter, first_.get(link_register));
    caller.set(link_register, std::nullopt);
    std::optional<UnwoundStack> stack = try_caller(caller);
    return stack ? std::move(*stack) : walk(first_, true);
  }

  /// Go keeps frame pointers, but not in small leaves, and they are the caller's in a prologue or an epilogue.
  UnwoundStack walk_from_go(const GoFrame& frame) {
    if (frame.is_outermost) return {};
    const std::uint64_t slot = memory_.start() + frame.bytes;
    const std::optional<std::uint64_t> frame_pointer = first_.get(registers_.frame_pointer);
    if (frame_pointer == slot - kWordBytes) return walk(first_, true);
    StackMemory memory = memory_;
    return walk(returning_from(slot, frame_pointer, memory), false);
  }

  /// Absent if there is neither a rule nor a plausible frame pointer.
  std::optional<RegisterValues> caller_of(const RegisterValues& values, const FrameRule* rule,
                                          StackMemory& memory) const {
    if (rule != nullptr) return apply_rule(*rule, values, registers_, memory);
    const std::optional<std::uint64_t> pointer = values.get(registers_.frame_pointer);
    if (!pointer || pointer < values.get(registers_.stack_pointer) || *pointer % kWordBytes != 0) return std::nullopt;
    return returning_from(*pointer + kWordBytes, memory.word_at(*pointer), memory);
  }

  static const FrameRule* rule_for(const PlaceInFile& place) {
    return place.rules != nullptr ? place.rules->rule_at(place.offset) : nullptr;
  }

  static bool is_outermost(const FrameRule* rule) { return rule != nullptr && rule->is_outermost; }

  static StackEnd end_without_rule(const PlaceInFile& place) {
    return place.rules != nullptr && place.rules->starts_thread(place.offset) ? StackEnd::Whole : StackEnd::NoRules;
  }

  /// After a step by the frame pointer, the stack pointer may be too low. The rule then says where the frame pointer
  /// was saved, which is where it points.
  void correct_stack_pointer(RegisterValues& values, bool came_by_pointer, const FrameRule* rule) const {
    if (!came_by_pointer || rule == nullptr || !registers_.link_register) return;
    const auto saved = std::ranges::find(rule->saved, registers_.frame_pointer, &FrameRule::Saved::number);
    const std::optional<std::uint64_t> pointer = values.get(registers_.frame_pointer);
    if (!pointer || saved == rule->saved.end() || saved->place.base != RuleValue::kFrameAddress ||
        rule->frame_address.base != registers_.stack_pointer) {
      return;
    }
    values.set(registers_.stack_pointer, *pointer - saved->place.offset - rule->frame_address.offset);
  }

  /// Go's frame pointer is just below the stack pointer, or in a prologue or an epilogue just below the caller's.
  [[nodiscard]] bool has_switched_stacks(const RegisterValues& values, const FrameRule* rule) const {
    if (rule == nullptr || !rule->may_switch_stacks) return false;
    const std::uint64_t usual = values.get(registers_.stack_pointer).value_or(0) - kWordBytes;
    const std::optional<std::uint64_t> pointer = values.get(registers_.frame_pointer);
    return pointer != usual && pointer != usual + rule->frame_address.offset;
  }

  /// Only an interrupted function can keep its return address in a register, and so take no stack.
  [[nodiscard]] bool moves_outward(const RegisterValues& callee, const RegisterValues& caller,
                                   bool was_interrupted) const {
    const std::optional<std::uint64_t> before = callee.get(registers_.stack_pointer);
    const std::optional<std::uint64_t> after = caller.get(registers_.stack_pointer);
    return after && (after > before || (after == before && was_interrupted));
  }

  /// `values` are those of the sampled frame, or else of its caller.
  UnwoundStack walk(RegisterValues values, bool is_first) const {
    StackMemory memory = memory_;
    UnwoundStack stack;
    const auto ended = [&](StackEnd end) {
      stack.end = end == StackEnd::NoRules && memory.was_exceeded() ? StackEnd::CopyEnded : end;
      return std::move(stack);
    };
    bool came_by_pointer = false;
    for (bool was_interrupted = is_first; stack.callers.size() < UnwoundStack::kMaxCallers; is_first = false) {
      const std::optional<std::uint64_t> counter = counter_in(values);
      // After a call that never returns comes another function, so a caller is looked up by its call.
      const std::uint64_t address = counter.value_or(0) - (was_interrupted ? 0 : 1);
      const std::optional<PlaceInFile> place = counter ? place_of(address) : std::nullopt;
      if (!place) return ended(StackEnd::NoRules);
      const FrameRule* rule = rule_for(*place);
      const bool may_be_leaf = std::exchange(was_interrupted, rule != nullptr && rule->is_signal_frame);
      // A signal's trampoline was never called, and the byte before it belongs to no function.
      if (!is_first) stack.callers.push_back(RuntimeAddress{was_interrupted ? *counter : address});

      if (is_outermost(rule)) return ended(StackEnd::Whole);
      correct_stack_pointer(values, came_by_pointer, rule);
      if (has_switched_stacks(values, rule)) rule = nullptr;
      came_by_pointer = rule == nullptr;
      const std::optional<RegisterValues> caller = caller_of(values, rule, memory);
      if (!caller) return ended(end_without_rule(*place));
      if (!was_interrupted && !moves_outward(values, *caller, may_be_leaf)) break;
      values = *caller;
    }
    return ended(StackEnd::NoRules);
  }

  const RegisterValues& first_;
  const FrameRegisters& registers_;
  const PlaceFinder& find_place_;
  StackMemory memory_;
};

}  // namespace

UnwoundStack walk_stack(const ThreadState& thread, const FrameRegisters& registers, const PlaceFinder& find_place) {
  return CallerSearch(thread, registers, find_place).run();
}

}  // namespace cfgprof
