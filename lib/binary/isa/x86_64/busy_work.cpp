#include "binary/isa/busy_work.h"

#ifdef __x86_64__
namespace cfgprof {

void run_simple_instructions(std::uint64_t count) {
  constexpr std::uint64_t kInstructionsPerRound = 50;
  std::uint64_t rounds = (count / kInstructionsPerRound) + 1;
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
#endif
