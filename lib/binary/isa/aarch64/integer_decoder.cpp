// Instructions that compute in general registers. Sums and shifts are given as addresses, a form that holds them whole.

#include <bit>

#include "binary/isa/aarch64/word.h"

namespace cfgprof::aarch64 {
namespace {

constexpr unsigned kMaxScaleShift = 6;

std::uint64_t low_bits(unsigned count) { return count >= 64 ? UINT64_MAX : (std::uint64_t{1} << count) - 1; }

/// The constant of a logical instruction: a rotated run of ones, repeated.
std::optional<std::int64_t> bit_pattern_of(Word word) {
  const unsigned sizes = (word.bit(22) ? 64U : 0U) | (~word.bits(15, 10) & 63U);
  const unsigned size = std::bit_floor(sizes);
  if (size < 2 || size > 8U * word.width()) return std::nullopt;
  const unsigned ones = (word.bits(15, 10) & (size - 1)) + 1;
  if (ones == size) return std::nullopt;
  std::uint64_t pattern = 0;
  for (unsigned at = 0; at < 64; at += size) pattern |= low_bits(ones) << at;
  return std::rotr(pattern, static_cast<int>(word.bits(21, 16))) & low_bits(8U * word.width());
}

void set_result(DecodedInstruction& result, Opcode opcode, const Operand& destination, const Operand& source) {
  if (!destination.is_register()) return;
  result.opcode = opcode;
  result.first = destination;
  result.second = source;
  result.written_registers = bit_of(destination.base);
  if (result.is_copy()) result.instruction.kind = InstructionKind::Move;
}

/// For an instruction that sets the flags. With the zero register as its destination, it only compares.
void set_flag_setter(Word word, DecodedInstruction& result, Opcode opcode, const Operand& left, Operand right) {
  result.instruction.writes_flags = true;
  if (word.rd() != kZeroOrStack) {
    set_result(result, opcode, register_or_zero(word.rd(), word.width()), right);
    if (left.is_register()) result.third = left.base;
    return;
  }
  if (opcode == Opcode::Add) right = right.is_constant() ? constant(-right.value, word.width()) : Operand{};
  result.instruction.kind = InstructionKind::Compare;
  result.opcode = opcode == Opcode::And ? Opcode::Test : Opcode::Compare;
  result.first = left;
  result.second = right;
}

/// `base + (index << shift)`, of which only `index_width` bytes count, unless that is 0.
Operand sum_of(Register base, unsigned index, unsigned shift, std::uint8_t index_width = 0, bool is_signed = false) {
  Operand sum = memory_at(base, 0);
  sum.index = register_or_none(index);
  sum.scale = static_cast<std::uint8_t>(1U << shift);
  sum.index_width = index_width;
  sum.index_is_signed = is_signed;
  return sum;
}

void decode_relative_address(Word word, DecodedInstruction& result) {
  const std::int64_t offset = (word.signed_bits(23, 5) * 4) + word.bits(30, 29);
  const Operand destination = register_or_zero(word.rd(), 8);
  if (word.bit(31)) {
    set_result(result, Opcode::LoadPage, destination, constant(relative_to(result, offset * kPageBytes) & -kPageBytes));
  } else {
    set_result(result, Opcode::LoadAddress, destination, memory_at(Register::None, relative_to(result, offset)));
  }
}

void decode_sum_with_constant(Word word, DecodedInstruction& result) {
  const std::int64_t number = std::int64_t{word.bits(21, 10)} << (word.bit(22) ? 12 : 0);
  const Operand source = register_or_stack(word.rn(), word.width());
  const Operand destination = register_or_stack(word.rd(), word.width());
  if (word.bit(29)) {
    set_flag_setter(word, result, word.bit(30) ? Opcode::Subtract : Opcode::Add, source,
                    constant(number, word.width()));
  } else if (number == 0 && (word.rd() == kZeroOrStack || word.rn() == kZeroOrStack)) {
    set_result(result, Opcode::Copy, destination, source);
  } else {
    set_result(result, Opcode::LoadAddress, destination, memory_at(source.base, word.bit(30) ? -number : number));
  }
}

bool decode_logic_with_constant(Word word, DecodedInstruction& result) {
  const std::optional<std::int64_t> pattern = bit_pattern_of(word);
  if (!pattern) return false;
  const unsigned operation = word.bits(30, 29);  // and, orr, eor, ands
  const Operand destination = register_or_stack(word.rd(), word.width());
  const Operand mask = constant(*pattern, word.width());
  if (operation == 3) {
    set_flag_setter(word, result, Opcode::And, register_or_zero(word.rn(), word.width()), mask);
  } else if (operation == 0 && (*pattern == 0xff || *pattern == 0xffff || *pattern == 0xffff'ffffL)) {
    const auto bytes = static_cast<std::uint8_t>(std::countr_one(static_cast<std::uint64_t>(*pattern)) / 8);
    set_result(result, Opcode::Copy, destination, register_or_zero(word.rn(), bytes));
  } else if (operation == 0) {
    set_result(result, Opcode::And, destination, mask);
  } else {
    set_result(result, word.rn() == kZeroOrStack ? Opcode::Copy : Opcode::Other, destination, mask);
  }
  return true;
}

bool decode_wide_move(Word word, DecodedInstruction& result) {
  const unsigned operation = word.bits(30, 29);  // movn, none, movz, movk
  const std::uint64_t number = std::uint64_t{word.bits(20, 5)} << (16 * word.bits(22, 21));
  const std::uint64_t value = (operation == 0 ? ~number : number) & low_bits(8U * word.width());
  set_result(result, operation == 3 ? Opcode::Other : Opcode::Copy, register_or_zero(word.rd(), word.width()),
             constant(static_cast<std::int64_t>(value), word.width()));
  result.instruction.kind = InstructionKind::Move;
  return operation != 1 && (word.bit(31) || !word.bit(22));
}

/// sbfm, bfm and ubfm, which are also the shifts by a constant and the extensions.
bool decode_bit_field(Word word, DecodedInstruction& result) {
  const unsigned size = 8U * word.width();
  const unsigned rotation = word.bits(21, 16);
  const unsigned length = word.bits(15, 10) + 1;
  const unsigned operation = word.bits(30, 29);
  if (operation == 3 || word.bit(22) != word.bit(31) || rotation >= size || length > size) return false;
  const Operand destination = register_or_zero(word.rd(), word.width());
  const bool is_signed = operation == 0;
  const bool is_whole_bytes = length == 8 || length == 16 || length == 32;
  const auto bytes = static_cast<std::uint8_t>(length / 8);
  set_result(result, Opcode::Other, destination, {});
  if (operation == 1) return true;
  if (rotation == 0 && is_whole_bytes) {
    set_result(result, is_signed ? Opcode::SignExtend : Opcode::Copy, destination, register_or_zero(word.rn(), bytes));
  } else if (rotation < length && !is_signed) {
    set_result(result, Opcode::And, destination, constant(static_cast<std::int64_t>(low_bits(length - rotation))));
  } else if (rotation >= length && size - rotation <= kMaxScaleShift && (is_whole_bytes || rotation == length)) {
    set_result(result, Opcode::LoadAddress, destination,
               sum_of(Register::None, word.rn(), size - rotation, is_whole_bytes ? bytes : 0, is_signed));
  }
  return true;
}

bool decode_logic_with_register(Word word, DecodedInstruction& result) {
  const unsigned operation = word.bits(30, 29);  // and, orr, eor, ands
  const bool is_plain = word.bits(15, 10) == 0 && !word.bit(21);
  const Operand right = is_plain ? register_or_zero(word.rm(), word.width()) : Operand{};
  if (operation == 3) {
    set_flag_setter(word, result, Opcode::And, register_or_zero(word.rn(), word.width()), right);
  } else {
    const bool is_copy = operation == 1 && is_plain && word.rn() == kZeroOrStack;
    set_result(result, is_copy ? Opcode::Copy : Opcode::Other, register_or_zero(word.rd(), word.width()), right);
  }
  return word.bit(31) || !word.bit(15);
}

bool decode_sum_with_register(Word word, DecodedInstruction& result) {
  const bool extends = word.bit(21);
  const unsigned shift = extends ? word.bits(12, 10) : word.bits(15, 10);
  if (extends ? word.bits(23, 22) != 0 || shift > 4 : word.bits(23, 22) == 3 || shift >= 8U * word.width())
    return false;
  const auto operand = extends ? register_or_stack : register_or_zero;
  const Operand left = operand(word.rn(), word.width());
  if (word.bit(29)) {
    set_flag_setter(word, result, word.bit(30) ? Opcode::Subtract : Opcode::Add, left,
                    shift == 0 ? register_or_zero(word.rm(), word.width()) : Operand{});
  } else if (word.bit(30) || word.bits(23, 22) != 0 || shift > kMaxScaleShift) {
    set_result(result, Opcode::Other, operand(word.rd(), word.width()), {});
  } else {
    const auto index_width = static_cast<std::uint8_t>(extends ? (1U << word.bits(14, 13)) % 8 : 0);
    set_result(result, Opcode::LoadAddress, operand(word.rd(), word.width()),
               sum_of(left.base, word.rm(), shift, index_width, extends && word.bit(15)));
  }
  return true;
}

bool decode_selection(Word word, DecodedInstruction& result) {
  const bool is_plain = !word.bit(30) && !word.bit(10) && word.rn() != kZeroOrStack;
  set_result(result, is_plain ? Opcode::ConditionalCopy : Opcode::Other, register_or_zero(word.rd(), word.width()),
             register_or_zero(word.rm(), word.width()));
  result.third = register_or_none(word.rn());
  result.instruction.kind = InstructionKind::Move;
  return !word.bit(29) && !word.bit(11);
}

}  // namespace

bool decode_with_constant(Word word, DecodedInstruction& result) {
  switch (word.bits(25, 23)) {
    case 0:
    case 1:
      decode_relative_address(word, result);
      return true;
    case 2:
      decode_sum_with_constant(word, result);
      return true;
    case 3:  // memory tags, and minimum and maximum
      result.written_registers = bit_of(static_cast<Register>(word.rd()));
      return !word.bit(29);
    case 4:
      return decode_logic_with_constant(word, result);
    case 5:
      return decode_wide_move(word, result);
    case 6:
      return decode_bit_field(word, result);
    default:  // extr, and autiasppc
      set_written(result, word.rd());
      return (word.bits(30, 29) == 0 && !word.bit(21)) || word.bits(31, 29) == 7;
  }
}

bool decode_with_registers(Word word, DecodedInstruction& result) {
  if (!word.bit(28))
    return word.bit(24) ? decode_sum_with_register(word, result) : decode_logic_with_register(word, result);
  const unsigned group = word.bits(24, 21);
  if (group == 0b0100) return decode_selection(word, result);
  result.instruction.writes_flags = word.bit(29);
  if (group == 0b0010) {  // ccmp and ccmn, whose flags are those of either of two tests
    result.instruction.kind = InstructionKind::Compare;
    return word.bit(29) && !word.bit(10) && !word.bit(4);
  }
  set_written(result, word.rd());
  if (word.bit(24)) result.instruction.kind = InstructionKind::Multiply;
  if (word.matches(0x7fe0f800, 0x1ac00800)) result.instruction.kind = InstructionKind::Divide;
  return word.bit(24) ? word.bits(30, 29) == 0 : group == 0 || group == 0b0110;
}

}  // namespace cfgprof::aarch64
