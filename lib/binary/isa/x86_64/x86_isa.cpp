#include "binary/isa/x86_64/x86_isa.h"

#include <elf.h>

#include <array>

namespace cfgprof::x86_64 {

const IsaTraits& X86Isa::traits() const {
  // rax, rdx, rcx, rbx, rsi, rdi, rbp, rsp, r8 to r15, and rip.
  static constexpr std::array<std::uint8_t, 17> kPerfNumbers{0, 3, 2, 1, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23, 8};
  constexpr std::uint64_t kPreserved = 0xf048;  // rbx, rbp, and r12 to r15
  static constexpr IsaTraits kTraits{
      .architecture = Architecture::X86_64,
      .min_instruction_bytes = 1,
      .system_call_bytes = 2,
      .function_alignment = 16,
      .perf_flags_register = 9,  // PERF_REG_X86_FLAGS, which only the headers of an x86 host define
      .frame_registers = {.perf_numbers = kPerfNumbers,
                          .program_counter = 16,
                          .stack_pointer = 7,
                          .frame_pointer = 6,
                          .preserved = kPreserved},
      .conventions = {.stack_pointer = kRsp, .frame_pointer = kRbp, .first_argument = kRdi},
      .llvm = {.triple = "x86_64-unknown-linux-gnu",
               .generic_cpu = "x86-64-v4",
               .example_cpus = "skylake, sapphirerapids or znver4",
               .syntax_directive = ".intel_syntax noprefix"}};
  return kTraits;
}

RelocationKind X86Isa::relocation_kind(std::uint32_t type) const {
  if (type == R_X86_64_RELATIVE) return RelocationKind::Relative;
  if (type == R_X86_64_IRELATIVE) return RelocationKind::Ifunc;
  return type == R_X86_64_GLOB_DAT || type == R_X86_64_JUMP_SLOT ? RelocationKind::Symbol : RelocationKind::Other;
}

}  // namespace cfgprof::x86_64
