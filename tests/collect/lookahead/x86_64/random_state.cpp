#include "random_state.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <functional>
#include <limits>

namespace cfgprof::test {
namespace {

constexpr std::size_t kPoolWords = 1 << 14;
enum { kRax, kRcx, kRdx };

template <typename Float>
Float random_float(Random& random) {
  using Limits = std::numeric_limits<Float>;
  const auto small = static_cast<Float>(random.below(33) - 16);
  const Float sign = random.one_in(2) ? 1 : -1;
  switch (random.below(8)) {
    case 0:
      return sign * random.among<Float>({0, Limits::infinity(), Limits::quiet_NaN(), Limits::signaling_NaN(),
                                         Limits::min(), Limits::denorm_min(), Limits::max(), 0x1p31, 0x1p63});
    case 1:
      return std::ldexp(small, random.among({Limits::min_exponent, Limits::max_exponent}) - random.below(8));
    case 2:
      return std::ldexp(small, random.below(140) - 70);
    case 3:
      return sign * static_cast<Float>(random.word() >> random.below(64));
    case 4:
      return sign * std::ldexp(static_cast<Float>(random.word()), random.below(8) - 64);
    case 5:  // their sums, products and roundings often fall half-way between two numbers
      return sign * std::ldexp(1 + (small * Limits::epsilon()),
                               random.among({0, 0, -1, -2, 1 - Limits::digits, -Limits::digits}));
    default:
      return std::ldexp(small, random.below(5) - 2);
  }
}

U64 lanes_of(int bits, const std::function<U64()>& lane) {
  U64 word = 0;
  for (int at = 0; at < 64; at += bits) word |= (lane() & mask_of(bits / 8)) << at;
  return word;
}

U64& general(Registers& registers, ZydisRegister name) {
  return registers.general[ZydisRegisterGetId(ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name))];
}

}  // namespace

RandomStates::RandomStates(Random& random) : random_(random) {
  const std::vector<std::function<U64()>> kinds = {
      [&] { return random.word(); },
      [&] { return integer(); },
      [&] { return lanes_of(32, [&] { return integer(); }); },
      [&] { return lanes_of(8, [&] { return random.among({0, 1, 0x7f, 0x80, 0xff}); }); },
      [&] { return lanes_of(8, [&] { return random.one_in(24) ? 0 : 'a' + random.below(4); }); },
      [&] { return random.one_in(8) ? 1ULL << random.below(64) : 0; },
      [&] { return std::bit_cast<U64>(random_float<double>(random)); },
      [&] { return lanes_of(32, [&] { return std::bit_cast<U32>(random_float<float>(random)); }); },
  };
  for (const auto& kind : kinds) std::ranges::generate(pools_.emplace_back(kPoolWords), kind);
}

U64 RandomStates::integer() {
  switch (random_.below(6)) {
    case 0:
      return random_.word();
    case 1:
      return random_.word() >> random_.below(64);
    case 2:
      return random_.below(70);
    case 3:
      return (1ULL << random_.among({7, 8, 15, 16, 31, 32, 63})) - random_.below(2);
    case 4:
      return -(random_.word() >> random_.below(64));
    default:
      return random_.among<U64>({0, 0, 1, ~0ULL});
  }
}

void RandomStates::fill(Registers& registers, std::span<U64> data, Instruction& instruction) {
  const std::vector<U64>& pool = pools_[random_.below(pools_.size())];
  const auto draw = [&](std::span<U64> words) {
    std::copy_n(&pool[random_.below(kPoolWords - words.size())], words.size(), words.begin());
  };
  draw(data);
  for (auto& vector : registers.vectors) draw(vector);
  for (U64& mask : registers.masks) mask = integer();
  for (U64& value : registers.general) value = integer();
  if (random_.one_in(4)) draw(registers.general);
  if (random_.one_in(4)) registers.general[kRdx] = random_.one_in(2) ? 0 : -(registers.general[kRax] >> 63);
  registers.rflags = (random_.word() & kConditionFlags) | (random_.one_in(16) ? kDirectionFlag : 0);

  const ZydisDecodedInstruction& decoded = instruction.decoded;
  const auto& operands = instruction.operands;
  if (decoded.meta.category == ZYDIS_CATEGORY_STRINGOP) registers.general[kRcx] = random_.below(random_.among({4, 90}));
  if (decoded.meta.category == ZYDIS_CATEGORY_BITBYTE && operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY &&
      operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER) {
    general(registers, operands[1].reg.value) = random_.below(2000) - 1000;
  }
  // Near each other, so that two operands may overlap.
  const U64 middle = reinterpret_cast<U64>(&data[data.size() / 2]);
  for (const ZydisDecodedOperand& operand : std::span(operands).first(decoded.operand_count)) {
    if (operand.type != ZYDIS_OPERAND_TYPE_MEMORY || operand.mem.type != ZYDIS_MEMOP_TYPE_MEM) continue;
    const U64 alignment = random_.among<U64>({1, 1, 8, 64});
    point_operand_at(registers, instruction, operand.mem, middle + (random_.below(128) & -alignment));
  }
}

void RandomStates::point_operand_at(Registers& registers, Instruction& instruction,
                                    const ZydisDecodedOperandMem& operand, U64 address) {
  const bool has_index = operand.index != ZYDIS_REGISTER_NONE;
  if (operand.segment == ZYDIS_REGISTER_FS) address -= registers.fs_base;
  const bool is_relative = ZydisRegisterGetClass(operand.base) == ZYDIS_REGCLASS_IP;
  if (is_relative || operand.base == ZYDIS_REGISTER_NONE) {
    if (is_relative) address -= registers.ip + instruction.decoded.length;
    if (has_index) address -= (general(registers, operand.index) = random_.below(200) - 100) * operand.scale;
    std::memcpy(&instruction.bytes.at(instruction.decoded.raw.disp.offset), &address, 4);
  } else if (operand.base == operand.index) {
    general(registers, operand.base) = (address - operand.disp.value) / (1 + operand.scale);
  } else {
    if (has_index) address -= general(registers, operand.index) * operand.scale;
    general(registers, operand.base) = address - operand.disp.value;
  }
}

void RandomStates::make_partly_unknown(std::span<U64> values, std::span<U64> unknown) {
  const int rarity = random_.among({1, 3, 8});
  for (std::size_t n = 0; n < values.size(); ++n) {
    if (!random_.one_in(rarity)) continue;
    unknown[n] = random_.among<U64>({~0ULL, 1ULL << random_.below(64), 1ULL << random_.below(8),
                                     0xffULL << 8 * random_.below(8), ~0ULL << random_.below(64)});
    values[n] ^= unknown[n] & (random_.one_in(2) ? ~0ULL : random_.word());
  }
}

U32 RandomStates::mxcsr() {
  constexpr U32 kExceptionsMasked = 0x1f80;
  constexpr U32 kSubnormalModes = 0x8040;
  return kExceptionsMasked | (static_cast<U32>(random_.word()) & kSubnormalModes);
}

}  // namespace cfgprof::test
