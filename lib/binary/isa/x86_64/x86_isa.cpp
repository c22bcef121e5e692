#include "binary/isa/x86_64/x86_isa.h"

#include <elf.h>

namespace cfgprof::x86_64 {

const IsaTraits& X86Isa::traits() const {
  static constexpr IsaTraits kTraits{
      .min_instruction_bytes = 1,
      .function_alignment = 16,
      .perf_flags_register = 9,  // PERF_REG_X86_FLAGS, which only the headers of an x86 host define
      .unwind_registers = {.stack_pointer = 7, .frame_pointer = 6, .return_address = 16},
      .llvm = {.triple = "x86_64-unknown-linux-gnu",
               .generic_cpu = "x86-64-v4",
               .syntax_directive = ".intel_syntax noprefix"}};
  return kTraits;
}

RelocationKind X86Isa::relocation_kind(std::uint32_t type) const {
  if (type == R_X86_64_RELATIVE) return RelocationKind::Relative;
  if (type == R_X86_64_IRELATIVE) return RelocationKind::Ifunc;
  return type == R_X86_64_GLOB_DAT || type == R_X86_64_JUMP_SLOT ? RelocationKind::Symbol : RelocationKind::Other;
}

}  // namespace cfgprof::x86_64
