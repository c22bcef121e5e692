#include "binary/isa/x86_64/x86_isa.h"

#include <elf.h>

#include <array>

namespace cfgprof::x86_64 {
namespace {

// The bits of RFLAGS that conditional jumps read. Databases store them in these positions.
constexpr std::uint16_t kCarryFlag = 0x001;
constexpr std::uint16_t kParityFlag = 0x004;
constexpr std::uint16_t kZeroFlag = 0x040;
constexpr std::uint16_t kSignFlag = 0x080;
constexpr std::uint16_t kOverflowFlag = 0x800;

}  // namespace

const IsaTraits& X86Isa::traits() const {
  // rax, rdx, rcx, rbx, rsi, rdi, rbp, rsp, r8 to r15, and rip.
  static constexpr std::array<std::uint8_t, 17> kPerfNumbers{0, 3, 2, 1, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23, 8};
  constexpr std::uint64_t kPreserved = 0xf048;  // rbx, rbp, and r12 to r15
  static constexpr IsaTraits kTraits{
      .min_instruction_bytes = 1,
      .system_call_bytes = 2,
      .function_alignment = 16,
      .perf_flags_register = 9,  // PERF_REG_X86_FLAGS, which only the headers of an x86 host define
      .frame_registers = {.perf_numbers = kPerfNumbers,
                          .program_counter = 16,
                          .stack_pointer = 7,
                          .frame_pointer = 6,
                          .preserved = kPreserved},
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

std::uint16_t X86Isa::condition_flags(std::uint64_t flags_register) const {
  return flags_register & (kCarryFlag | kParityFlag | kZeroFlag | kSignFlag | kOverflowFlag);
}

std::optional<bool> X86Isa::condition_holds(Condition condition, std::uint16_t flags) const {
  if (condition == Condition::Other) return std::nullopt;
  const auto any_of = [&](unsigned bits) { return (flags & bits) != 0; };
  const bool less = any_of(kSignFlag) != any_of(kOverflowFlag);
  // `Condition` lists each of these, followed by its opposite.
  const std::array holds = {
      any_of(kOverflowFlag),           // Overflow
      any_of(kCarryFlag),              // Below
      any_of(kZeroFlag),               // Equal
      any_of(kCarryFlag | kZeroFlag),  // BelowOrEqual
      any_of(kSignFlag),               // Negative
      any_of(kParityFlag),             // Unordered
      less,                            // Less
      less || any_of(kZeroFlag),       // LessOrEqual
  };
  const auto number = static_cast<unsigned>(condition);
  return holds.at(number / 2) == (number % 2 == 0);
}

}  // namespace cfgprof::x86_64
