#include "random_instruction.h"

#include <algorithm>
#include <map>

namespace cfgprof::test {
namespace {

class Encoder {
 public:
  Encoder(int row, Random& random)
      : space_(row / 32), map_(row / 8 % 4), prefix_(row / 2 % 4), wide_(row % 2), random_(random) {}

  std::vector<U8> encode(int opcode, int selector) {
    if (random_.one_in(6)) add(random_.among({0x2e, 0x3e, 0x26, 0x36, 0x64, 0x64, 0x64, 0x65, 0x67, 0xf0}));
    if (random_.one_in(50)) add(random_.among({0x2e, 0x3e, 0x64}));
    if (space_ >= kSpaceEvex) {
      add_evex();
    } else if (space_ >= kSpaceVex) {
      add_vex();
    } else {
      add_legacy();
    }
    add(opcode);
    const int reg = selector & 7;
    add((selector >= 8 ? 3 : random_.below(3)) << 6 | reg << 3 | (random_.one_in(8) ? reg : random_.below(8)));
    while (bytes_.size() < Instruction{}.bytes.size()) {
      add(random_.one_in(2) ? random_.below(256) : random_.among({0, 0, 1, 0xff, 0x80, random_.below(66)}));
    }
    return bytes_;
  }

 private:
  void add(int byte) { bytes_.push_back(static_cast<U8>(byte)); }
  /// Many instructions demand that a field is unused, which is all ones.
  int field(int ones) { return random_.one_in(2) ? ones : random_.below(256) & ones; }

  void add_legacy() {
    const bool size_comes_first = random_.one_in(2);
    if (space_ == kSpaceLegacy66 && size_comes_first) add(0x66);
    if (prefix_ != kNoPrefix) add(std::array{0, 0x66, 0xf3, 0xf2}.at(prefix_));
    if (space_ == kSpaceLegacy66 && !size_comes_first) add(0x66);
    if (wide_ != 0 || random_.one_in(2)) add(0x40 | wide_ << 3 | random_.below(8));
    if (map_ >= 1) add(0x0f);
    if (map_ >= 2) add(map_ == 2 ? 0x38 : 0x3a);
  }

  void add_vex() {
    const int last = field(0x78) | (space_ - kSpaceVex) << 2 | prefix_;
    if (map_ == 1 && wide_ == 0 && random_.one_in(2)) {
      add(0xc5);
      add(field(0x80) | last);
      return;
    }
    add(0xc4);
    add(field(0xe0) | map_);
    add(wide_ << 7 | last);
  }

  void add_evex() {
    add(0x62);
    add(field(0xf0) | map_);
    add(wide_ << 7 | field(0x78) | 4 | prefix_);
    const int masking = random_.one_in(2) ? 0 : random_.below(256) & 0x87;
    add(masking | (space_ - kSpaceEvex) << 5 | (random_.one_in(8) ? 0x10 : 0) | field(8));
  }

  int space_;
  int map_;
  int prefix_;
  int wide_;
  Random& random_;
  std::vector<U8> bytes_;
};

ZydisDecoder make_decoder() {
  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MPX, ZYAN_FALSE);
  return decoder;
}

}  // namespace

std::vector<EncodingFamily> supported_families() {
  std::vector<EncodingFamily> families;
  for (int index = 0; index < kRowCount * 256; ++index) {
    std::map<const Form*, std::vector<int>> selectors;
    for (int selector = 0; selector < 16; ++selector) {
      const Form* form = form_at(index / 256, index % 256, selector);
      if (form->action.operation < kOpSystemCall) selectors[form].push_back(selector);
    }
    for (const auto& [form, shared] : selectors) families.push_back({index / 256, index % 256, shared, form});
  }
  return families;
}

std::optional<Instruction> random_instruction(const EncodingFamily& family, Random& random) {
  static const ZydisDecoder kDecoder = make_decoder();
  const int selector = family.selectors[random.below(family.selectors.size())];
  Instruction made;
  std::ranges::copy(Encoder(family.row, random).encode(family.opcode, selector), made.bytes.begin());
  const ZyanStatus status =
      ZydisDecoderDecodeFull(&kDecoder, made.bytes.data(), made.bytes.size(), &made.decoded, made.operands.data());
  return ZYAN_SUCCESS(status) ? std::optional(made) : std::nullopt;
}

}  // namespace cfgprof::test
