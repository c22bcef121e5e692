#include "support.h"

#include <Zydis/Zydis.h>
#include <fmt/format.h>

#include <algorithm>

namespace cfgprof::test {

std::string describe_mismatch(const Prediction& prediction, const Registers& actual) {
  std::string text;
  const auto compare = [&](const char* name, int number, U64 claimed, U64 unknown, U64 real) {
    if (((claimed ^ real) & ~unknown) == 0) return;
    text += fmt::format(" {} {} is {:#x}, not {:#x} (unknown: {:#x});", name, number, real, claimed, unknown);
  };
  const auto& [values, unknown] = prediction;
  compare("ip", 0, values.ip, 0, actual.ip);
  compare("rflags", 0, values.rflags, unknown.rflags, actual.rflags & (kConditionFlags | kDirectionFlag));
  for (int n = 0; n < 16; ++n) compare("register", n, values.general[n], unknown.general[n], actual.general[n]);
  for (int n = 0; n < 8; ++n) compare("mask", n, values.masks[n], unknown.masks[n], actual.masks[n]);
  for (int n = 0; n < 32; ++n) {
    for (int word = 0; word < 8; ++word) {
      compare("vector word", 8 * n + word, values.vectors[n][word], unknown.vectors[n][word], actual.vectors[n][word]);
    }
  }
  return text;
}

std::string disassemble(std::span<const U8> code, U64 address) {
  ZydisDisassembledInstruction found;
  if (!ZYAN_SUCCESS(ZydisDisassembleIntel(ZYDIS_MACHINE_MODE_LONG_64, address, code.data(), code.size(), &found))) {
    return fmt::format("{:02x}", fmt::join(code, " "));
  }
  return fmt::format("{:02x} ({})", fmt::join(code.first(found.info.length), " "),
                     static_cast<const char*>(found.text));
}

}  // namespace cfgprof::test
