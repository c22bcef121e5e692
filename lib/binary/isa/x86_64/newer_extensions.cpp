#include "binary/isa/x86_64/x86_isa.h"

namespace cfgprof::x86_64 {
namespace {

constexpr std::string_view kApx = "APX";
constexpr std::string_view kAvx10 = "AVX10";

/// APX gave an EVEX form to the VEX instructions that name general registers: mask moves, BMI, CMPccXADD and AMX loads.
bool is_promoted_from_vex(int map, int opcode) {
  if (map == 1) return opcode >= 0x90 && opcode <= 0x93;
  if (map == 2) return opcode >= 0xe0 || opcode == 0x49 || opcode == 0x4b;
  return map == 3 && opcode == 0xf0;
}

/// `code` holds the four bytes of the EVEX prefix, the opcode and the ModRM byte.
std::string_view extension_of_evex(ByteView code) {
  const int map = code[1] & 0x07;
  if (map == 0) return {};
  // APX takes two bits that AVX-512 reserves, to reach r16 to r31 as the base and as the index.
  const bool has_high_base = (code[1] & 0x08) != 0;
  const bool has_high_index = (code[2] & 0x04) == 0 && code[5] < 0xc0;
  const bool is_apx = map == 4 || map == 7 || has_high_base || has_high_index || is_promoted_from_vex(map, code[4]);
  return is_apx ? kApx : kAvx10;
}

}  // namespace

std::string_view X86Isa::undecoded_extension(ByteView code) const {
  constexpr std::string_view kLegacyPrefixes = "\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3";
  constexpr std::size_t kMaxInstructionBytes = 15;
  constexpr std::uint8_t kRex2 = 0xd5;
  constexpr std::uint8_t kEvex = 0x62;
  constexpr std::uint8_t kLongVex = 0xc4;
  const std::size_t start = as_text(code).substr(0, kMaxInstructionBytes).find_first_not_of(kLegacyPrefixes);
  if (start == std::string_view::npos) return {};
  code = code.subspan(start);
  if (code[0] == kRex2 && code.size() >= 3) return kApx;
  if (code[0] == kEvex && code.size() >= 6) return extension_of_evex(code);
  if (code[0] != kLongVex || code.size() < 5) return {};
  // AVX-VNNI-INT8, AVX-IFMA, SHA512 and others, which came out along with AVX10.
  const int map = code[1] & 0x1f;
  return map == 2 || map == 3 ? "recent AVX" : "";
}

}  // namespace cfgprof::x86_64
