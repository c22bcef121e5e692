#include "binary/isa/x86_64/busy_work.h"

namespace cfgprof {

void run_simple_instructions(std::uint64_t count) {
  constexpr std::uint64_t kInstructionsInARound = 50;
  std::uint64_t rounds = (count / kInstructionsInARound) + 1;
  asm volatile(R"(
    .p2align 6
    1:
    .rept 8
    .irp target, rax, rcx, rdx, rsi, rdi, r8
      xor %[rounds], %%\target
    .endr
    .endr
      dec %[rounds]
      jnz 1b)"
               : [rounds] "+r"(rounds)
               :
               : "rax", "rcx", "rdx", "rsi", "rdi", "r8", "cc");
}

}  // namespace cfgprof
