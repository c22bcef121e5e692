#include "binary/debug/wide_discriminators.h"

#include <dwarf.h>

#include "base/bytes/byte_reader.h"

namespace cfgprof {
namespace {

constexpr std::uint32_t kMarkOf64Bits = 0xffffffff;

/// Clears the bits above the 24th of a LEB128 number, without changing its length.
void narrow(std::span<std::uint8_t> operand) {
  constexpr std::size_t kWholeBytes = 3;
  for (std::size_t i = kWholeBytes; i < operand.size(); ++i) operand[i] &= i == kWholeBytes ? 0x87 : 0x80;
}

void narrow_in_unit(std::span<std::uint8_t> unit, bool is_64_bit) {
  ByteReader header(unit);
  const auto version = header.read<std::uint16_t>("version");
  if (version >= 5) header.skip(2, "sizes");
  const std::uint64_t length = is_64_bit ? header.read<std::uint64_t>("length") : header.read<std::uint32_t>("length");
  ByteReader program = header;
  program.skip(length, "header");
  header.skip(version >= 4 ? 5 : 4, "constants");
  const auto first_special = header.read<std::uint8_t>("opcode base");
  const ByteView operand_counts = header.take(first_special - 1U, "operand counts");

  while (header.ok() && program.ok() && program.remaining() > 0) {
    const auto opcode = program.read<std::uint8_t>("opcode");
    if (opcode == 0) {
      const ByteView extended = program.take(program.varint("size"), "operation");
      if (extended.empty() || extended[0] != DW_LNE_set_discriminator) continue;
      narrow(unit.subspan(program.position() - extended.size() + 1, extended.size() - 1));
    } else if (opcode == DW_LNS_fixed_advance_pc && opcode < first_special) {
      program.skip(2, "operand");
    } else if (opcode < first_special) {
      for (int left = operand_counts[opcode - 1]; left > 0; --left) program.varint("operand");
    }
  }
}

}  // namespace

void narrow_discriminators(std::span<std::uint8_t> section) {
  for (ByteReader reader(section); reader.ok() && reader.remaining() > 0;) {
    const auto short_size = reader.read<std::uint32_t>("unit size");
    const bool is_64_bit = short_size == kMarkOf64Bits;
    const std::size_t size =
        reader.take(is_64_bit ? reader.read<std::uint64_t>("unit size") : short_size, "unit").size();
    if (size > 0) narrow_in_unit(section.subspan(reader.position() - size, size), is_64_bit);
  }
}

}  // namespace cfgprof
