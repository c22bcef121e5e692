#include "binary/isa/aarch64/arm_isa.h"

#include <elf.h>

#include <array>
#include <numeric>

namespace cfgprof::aarch64 {

const IsaTraits& ArmIsa::traits() const {
  // x0 to x30, sp and pc have the same numbers in both.
  static constexpr auto kPerfNumbers = [] {
    std::array<std::uint8_t, 33> numbers{};
    std::iota(numbers.begin(), numbers.end(), 0);
    return numbers;
  }();
  constexpr std::uint64_t kPreserved = 0x3ff80000;  // x19 to x29
  static constexpr IsaTraits kTraits{.architecture = Architecture::AArch64,
                                     .min_instruction_bytes = kInstructionBytes,
                                     .system_call_bytes = kInstructionBytes,
                                     .function_alignment = kInstructionBytes,
                                     .perf_flags_register = std::nullopt,
                                     .frame_registers = {.perf_numbers = kPerfNumbers,
                                                         .program_counter = 32,
                                                         .stack_pointer = 31,
                                                         .frame_pointer = 29,
                                                         .link_register = 30,
                                                         .preserved = kPreserved,
                                                         .address_bits = 48},
                                     .conventions = {.stack_pointer = kStackPointer,
                                                     .frame_pointer = kFramePointer,
                                                     .first_argument = kX0,
                                                     .builds_addresses = true},
                                     .llvm = {.triple = "aarch64-unknown-linux-gnu",
                                              .generic_cpu = "neoverse-v2",
                                              .example_cpus = "neoverse-n1, neoverse-v1 or neoverse-v2",
                                              .syntax_directive = ".text"}};
  return kTraits;
}

RelocationKind ArmIsa::relocation_kind(std::uint32_t type) const {
  if (type == R_AARCH64_RELATIVE) return RelocationKind::Relative;
  if (type == R_AARCH64_IRELATIVE) return RelocationKind::Ifunc;
  return type == R_AARCH64_GLOB_DAT || type == R_AARCH64_JUMP_SLOT ? RelocationKind::Symbol : RelocationKind::Other;
}

}  // namespace cfgprof::aarch64
