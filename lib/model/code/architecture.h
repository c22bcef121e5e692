#pragma once

#include <elf.h>

#include <cstdint>
#include <initializer_list>
#include <string_view>

namespace cfgprof {

/// The instruction set of a module's code.
enum class Architecture : std::uint8_t {
  Unknown,  // the file was never read, or cfgprof has no name for its instruction set
  X86_64,
  AArch64,
};

/// As `uname -m` spells it, and as databases and JSON hold it. Empty for `Unknown`.
constexpr std::string_view name_of(Architecture architecture) {
  if (architecture == Architecture::Unknown) return "";
  return architecture == Architecture::X86_64 ? "x86_64" : "aarch64";
}

constexpr Architecture architecture_of_elf(bool is_little_endian_64, std::uint16_t machine) {
  if (is_little_endian_64 && machine == EM_X86_64) return Architecture::X86_64;
  return is_little_endian_64 && machine == EM_AARCH64 ? Architecture::AArch64 : Architecture::Unknown;
}

constexpr Architecture architecture_named(std::string_view name) {
  for (const Architecture each : {Architecture::X86_64, Architecture::AArch64}) {
    if (name == name_of(each)) return each;
  }
  return Architecture::Unknown;
}

}  // namespace cfgprof
