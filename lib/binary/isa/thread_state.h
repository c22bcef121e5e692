#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "base/bytes/bytes.h"
#include "model/code/architecture.h"

namespace cfgprof {

/// The registers that unwinding a stack uses, by their numbers in DWARF.
struct FrameRegisters {
  std::span<const std::uint8_t> perf_numbers;  // each one's number in a perf event's `sample_regs_user`
  std::uint8_t program_counter = 0;
  std::uint8_t stack_pointer = 0;
  std::uint8_t frame_pointer = 0;  // points at its caller's value, which the return address follows
  /// Where a call leaves its return address, if not on the stack. The frame pointer may then point anywhere in a frame.
  std::optional<std::uint8_t> link_register{};
  std::uint64_t preserved = 0;     // a bit for each that a function must restore for its caller
  std::uint8_t address_bits = 64;  // above these, a return address may hold a signature

  [[nodiscard]] std::uint64_t without_signature(std::uint64_t address) const {
    return address & (UINT64_MAX >> (64 - address_bits));
  }

  [[nodiscard]] std::uint64_t perf_mask() const {
    std::uint64_t mask = 0;
    for (const std::uint8_t number : perf_numbers) mask |= std::uint64_t{1} << number;
    return mask;
  }
};

/// Values of those registers, some of which may be unknown.
class RegisterValues {
 public:
  static constexpr std::size_t kMaxRegisters = 33;

  [[nodiscard]] std::optional<std::uint64_t> get(std::uint64_t number) const {
    return number < kMaxRegisters && (known_ >> number & 1U) != 0 ? std::optional(values_[number]) : std::nullopt;
  }
  void set(std::size_t number, std::optional<std::uint64_t> value) {
    values_.at(number) = value.value_or(0);
    known_ = (known_ & ~(std::uint64_t{1} << number)) | (std::uint64_t{value ? 1U : 0U} << number);
  }
  /// Forgets all but the registers that have a bit in `mask`.
  void keep_only(std::uint64_t mask) { known_ &= mask; }

 private:
  std::array<std::uint64_t, kMaxRegisters> values_{};
  std::uint64_t known_ = 0;
};

/// A thread in user mode, as a tick found it.
struct ThreadState {
  RegisterValues registers;
  ByteView stack;  // from the stack pointer up. It holds the program's data, so it must never be stored or logged.
  Architecture architecture = Architecture::Unknown;
};

}  // namespace cfgprof
