#include "xsave_area.h"

#include <cpuid.h>

#include <algorithm>
#include <array>
#include <cstring>

namespace cfgprof::test {
namespace {

enum Component { kSse = 1, kAvx = 2, kMasks = 5, kUpperHalves = 6, kUpperRegisters = 7 };
constexpr int kSseOffset = 160;
constexpr int kInUseOffset = 512;  // of a bit for each component that is not all zeros

int offset_of(Component component) {
  static const std::array<int, 8> kOffsets = [] {
    std::array<int, 8> offsets{0, kSseOffset};
    for (int number = kAvx; number <= kUpperRegisters; ++number) {
      std::array<unsigned, 4> words{};
      __cpuid_count(0xd, number, words[0], words[1], words[2], words[3]);
      offsets.at(number) = static_cast<int>(words[1]);
    }
    return offsets;
  }();
  return kOffsets.at(component);
}

bool is_present(Component component) {
  return component == kSse || (component == kAvx ? __builtin_cpu_supports("avx") : __builtin_cpu_supports("avx512f"));
}

/// Calls `visit(component, offset in it, words, count)`.
void for_each_piece(auto& registers, auto visit) {
  visit(kMasks, 0, &registers.masks[0], 8);
  for (int n = 0; n < 16; ++n) {
    visit(kSse, 16 * n, &registers.vectors[n][0], 2);
    visit(kAvx, 16 * n, &registers.vectors[n][2], 2);
    visit(kUpperHalves, 32 * n, &registers.vectors[n][4], 4);
    visit(kUpperRegisters, 64 * n, &registers.vectors[16 + n][0], 8);
  }
}

}  // namespace

void read_xsave_area(const U8* area, Registers& registers) {
  for_each_piece(registers, [&](Component component, int offset, U64* words, int count) {
    if (!is_present(component)) return;
    std::fill_n(words, count, 0);
    if (area[kInUseOffset] >> component & 1) std::memcpy(words, area + offset_of(component) + offset, 8 * count);
  });
}

void write_xsave_area(U8* area, const Registers& registers) {
  for_each_piece(registers, [&](Component component, int offset, const U64* words, int count) {
    if (!is_present(component)) return;
    area[kInUseOffset] |= static_cast<U8>(1 << component);
    std::memcpy(area + offset_of(component) + offset, words, 8 * count);
  });
}

void mark_absent_registers_unknown(Prediction& prediction) {
  for_each_piece(prediction.unknown, [](Component component, int /*offset*/, U64* words, int count) {
    if (!is_present(component)) std::fill_n(words, count, ~0ULL);
  });
}

}  // namespace cfgprof::test
