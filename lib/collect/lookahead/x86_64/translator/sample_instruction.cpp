#include "sample_instruction.h"

#include <algorithm>
#include <span>

namespace cfgprof::lookahead {
namespace {

constexpr int kDisplacement = 1;  // so that Zydis's value for it is its scale

class Bytes {
 public:
  void add(int byte) { bytes_.at(size_++) = static_cast<U8>(byte); }
  int size() const { return static_cast<int>(size_); }
  std::span<const U8> padded() const { return bytes_; }

 private:
  std::array<U8, 24> bytes_{};
  size_t size_ = 0;
};

Bytes prefix_bytes_of(const Encoding& encoding) {
  Bytes bytes;
  // Every register number in a VEX or EVEX prefix is zero, which is encoded as all ones.
  const int width_and_prefix = encoding.wide << 7 | 0x78 | encoding.prefix;
  if (encoding.space >= kSpaceEvex) {
    for (const int byte : {0x62, 0xf0 | encoding.map, width_and_prefix | 4, (encoding.space - kSpaceEvex) << 5 | 8}) {
      bytes.add(byte);
    }
  } else if (encoding.space >= kSpaceVex) {
    for (const int byte : {0xc4, 0xe0 | encoding.map, width_and_prefix | (encoding.space - kSpaceVex) << 2}) {
      bytes.add(byte);
    }
  } else {
    if (encoding.space == kSpaceLegacy66) bytes.add(0x66);
    if (encoding.prefix != kNoPrefix) bytes.add(std::array{0, 0x66, 0xf3, 0xf2}.at(encoding.prefix));
    if (encoding.wide != 0) bytes.add(0x48);
    if (encoding.map >= 1) bytes.add(0x0f);
    if (encoding.map >= 2) bytes.add(encoding.map == 2 ? 0x38 : 0x3a);
  }
  return bytes;
}

ZydisDecoder make_decoder() {
  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MPX, ZYAN_FALSE);  // Linux leaves these as no-ops
  return decoder;
}

}  // namespace

std::string_view SampleInstruction::name() const {
  const std::string_view mnemonic = ZydisMnemonicGetString(instruction.mnemonic);
  return !encoding.is_legacy() && mnemonic.starts_with('v') ? mnemonic.substr(1) : mnemonic;
}

std::optional<SampleInstruction> make_sample(const Encoding& encoding, int rm) {
  static const ZydisDecoder decoder = make_decoder();
  Bytes bytes = prefix_bytes_of(encoding);
  bytes.add(encoding.opcode);
  const int opcode_end = bytes.size();
  bytes.add((encoding.selector & 7) << 3 | (encoding.has_register_rm() ? 0xc0 | rm : 0x40));
  if (!encoding.has_register_rm()) bytes.add(kDisplacement);

  ZydisDecodedInstruction instruction;
  std::array<Operand, ZYDIS_MAX_OPERAND_COUNT> operands;
  const auto padded = bytes.padded();
  if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, padded.data(), padded.size(), &instruction, operands.data()))) {
    return std::nullopt;
  }
  SampleInstruction sample{encoding, instruction};
  std::copy_if(operands.begin(), operands.begin() + instruction.operand_count, std::back_inserter(sample.operands),
               [](const Operand& operand) { return operand.encoding != ZYDIS_OPERAND_ENCODING_MASK; });
  sample.immediate_size = instruction.length - (sample.has_modrm() ? bytes.size() : opcode_end);
  return sample;
}

bool is_prefix_byte(const Encoding& encoding) {
  if (!encoding.is_legacy()) return false;
  const auto is_among = [&](std::string_view bytes) {
    return bytes.find(static_cast<char>(encoding.opcode)) != std::string_view::npos;
  };
  if (encoding.map == 1) return encoding.opcode == 0x38 || encoding.opcode == 0x3a;
  return encoding.map == 0 &&
         (encoding.opcode >> 4 == 4 || is_among("\x0f\x26\x2e\x36\x3e\x62\x64\x65\x66\x67\xc4\xc5\xf0\xf2\xf3"));
}

}  // namespace cfgprof::lookahead
