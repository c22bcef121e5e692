#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "binary/isa/thread_state.h"

namespace cfgprof {

/// One operation of a DWARF expression.
struct RuleStep {
  std::uint8_t operation = 0;  // a DW_OP_*
  std::uint64_t first = 0;
  std::uint64_t second = 0;

  friend auto operator<=>(const RuleStep&, const RuleStep&) = default;
};

/// A value that a rule computes. Nearly all are a register, or the frame's address, plus a constant.
struct RuleValue {
  static constexpr std::uint8_t kFrameAddress = UINT8_MAX;

  std::uint8_t base = kFrameAddress;
  std::uint64_t offset = 0;
  std::vector<RuleStep> expression{};  // if not empty, it gives the value instead

  friend auto operator<=>(const RuleValue&, const RuleValue&) = default;
};

/// How to get a caller's registers from those at one instruction.
struct FrameRule {
  /// A register that does not simply keep its value.
  struct Saved {
    std::uint8_t number = 0;
    bool is_in_memory = true;  // whether `place` gives its address, and not its value
    RuleValue place;

    friend auto operator<=>(const Saved&, const Saved&) = default;
  };

  RuleValue frame_address;  // DWARF's CFA: the stack pointer before the call
  std::vector<Saved> saved;
  bool is_outermost = false;     // the function starts a thread, and has no caller
  bool is_signal_frame = false;  // its "caller" was interrupted, and made no call
  /// In such a function of Go's, the rule holds only while the frame pointer shows that the stack is the usual one.
  bool may_switch_stacks = false;

  friend auto operator<=>(const FrameRule&, const FrameRule&) = default;
};

/// Reads a copy of a stack by the addresses that it had.
class StackMemory {
 public:
  StackMemory(std::uint64_t start, ByteView bytes) : start_(start), bytes_(bytes) {}

  std::optional<std::uint64_t> word_at(std::uint64_t address);

  [[nodiscard]] std::uint64_t start() const { return start_; }
  /// Whether a word outside the copy has been asked for.
  [[nodiscard]] bool was_exceeded() const { return was_exceeded_; }

 private:
  std::uint64_t start_;
  ByteView bytes_;
  bool was_exceeded_ = false;
};

/// The caller's registers, of which any may be unknown.
RegisterValues apply_rule(const FrameRule& rule, const RegisterValues& values, const FrameRegisters& registers,
                          StackMemory& stack);

}  // namespace cfgprof
