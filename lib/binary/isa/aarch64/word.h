#pragma once

#include <cstdint>
#include <cstring>

#include "binary/isa/aarch64/arm_isa.h"

namespace cfgprof::aarch64 {

/// An instruction's 32 bits. Fields have the names and positions of the Arm Architecture Reference Manual, C4.1.
class Word {
 public:
  /// `code` holds at least one instruction.
  explicit Word(ByteView code) { std::memcpy(&value_, code.data(), sizeof value_); }

  [[nodiscard]] std::uint32_t value() const { return value_; }
  [[nodiscard]] bool matches(std::uint32_t mask, std::uint32_t pattern) const { return (value_ & mask) == pattern; }
  [[nodiscard]] bool bit(int position) const { return (value_ >> position & 1U) != 0; }
  [[nodiscard]] unsigned bits(int high, int low) const { return value_ >> low & ((2U << (high - low)) - 1); }
  [[nodiscard]] std::int64_t signed_bits(int high, int low) const {
    return static_cast<std::int32_t>(value_ << (31 - high)) >> (31 - high + low);
  }

  [[nodiscard]] unsigned rd() const { return bits(4, 0); }  // also called Rt
  [[nodiscard]] unsigned rn() const { return bits(9, 5); }
  [[nodiscard]] unsigned rm() const { return bits(20, 16); }  // also called Rs
  [[nodiscard]] unsigned rt2() const { return bits(14, 10); }
  /// Of an integer instruction's operands, in bytes.
  [[nodiscard]] std::uint8_t width() const { return bit(31) ? 8 : 4; }

 private:
  std::uint32_t value_ = 0;
};

constexpr unsigned kZeroOrStack = 31;
/// The unit that ADRP counts in, whatever page size the kernel uses.
constexpr std::int64_t kPageBytes = 4096;

inline Operand constant(std::int64_t value, std::uint8_t width = 8) {
  return {.kind = Operand::Kind::Constant, .width = width, .value = value};
}

inline Register register_or_none(unsigned number) {
  return number == kZeroOrStack ? Register::None : static_cast<Register>(number);
}

inline Operand register_or_stack(unsigned number, std::uint8_t width) {
  return {.kind = Operand::Kind::Register, .width = width, .base = static_cast<Register>(number)};
}

inline Operand register_or_zero(unsigned number, std::uint8_t width) {
  return number == kZeroOrStack ? constant(0, width) : register_or_stack(number, width);
}

inline Operand memory_at(Register base, std::int64_t offset, std::uint8_t width = 8) {
  return {.kind = Operand::Kind::Memory, .width = width, .base = base, .value = offset};
}

/// The address that is `offset` bytes from the instruction.
inline std::int64_t relative_to(const DecodedInstruction& instruction, std::int64_t offset) {
  return static_cast<std::int64_t>(raw(instruction.address()) + static_cast<std::uint64_t>(offset));
}

inline void set_written(DecodedInstruction& result, unsigned number) {
  result.written_registers |= bit_of(register_or_none(number));
}

// Each fills in an instruction of its group, and returns false if the word is none.
bool decode_control(Word word, DecodedInstruction& result);
bool decode_with_constant(Word word, DecodedInstruction& result);
bool decode_with_registers(Word word, DecodedInstruction& result);
bool decode_memory_access(Word word, DecodedInstruction& result);
bool decode_float_or_neon(Word word, DecodedInstruction& result);
bool decode_sve(Word word, DecodedInstruction& result);

}  // namespace cfgprof::aarch64
