// A signal handler swaps the state to be tried for the thread's own, with the trap flag set. The next signal, one
// instruction later, swaps them back.

#include "real_cpu.h"

#include <ucontext.h>

#include <algorithm>
#include <cstring>

#include "xsave_area.h"

namespace cfgprof::test {
namespace {

constexpr greg_t kTrapFlag = 1 << 8;
constexpr std::array<int, 16> kGeneral = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
                                          REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};

struct PendingRun {
  Registers* registers = nullptr;
  U32 mxcsr = 0;
  bool repeats = false;
  int outcome = 0;
  bool started = false;
  std::array<greg_t, NGREG> own_general{};
  _libc_fpstate own_floats{};
  Registers own_vectors{};
} pending;

U8* xsave_area_of(mcontext_t& context) { return reinterpret_cast<U8*>(context.fpregs); }

void switch_to_trial_state(mcontext_t& context) {
  std::ranges::copy(context.gregs, pending.own_general.begin());
  pending.own_floats = *context.fpregs;
  read_xsave_area(xsave_area_of(context), pending.own_vectors);
  const Registers& registers = *pending.registers;
  for (int n = 0; n < 16; ++n) context.gregs[kGeneral.at(n)] = static_cast<greg_t>(registers.general[n]);
  context.gregs[REG_RIP] = static_cast<greg_t>(registers.ip);
  context.gregs[REG_EFL] = static_cast<greg_t>(registers.rflags) | kTrapFlag;
  context.fpregs->mxcsr = pending.mxcsr;
  write_xsave_area(xsave_area_of(context), registers);
}

void switch_back(mcontext_t& context) {
  Registers& registers = *pending.registers;
  for (int n = 0; n < 16; ++n) registers.general[n] = context.gregs[kGeneral.at(n)];
  registers.ip = context.gregs[REG_RIP];
  registers.rflags = context.gregs[REG_EFL];
  read_xsave_area(xsave_area_of(context), registers);
  std::ranges::copy(pending.own_general, context.gregs);
  *context.fpregs = pending.own_floats;
  write_xsave_area(xsave_area_of(context), pending.own_vectors);
}

void on_signal(int number, siginfo_t* /*information*/, void* user_context) {
  mcontext_t& context = static_cast<ucontext_t*>(user_context)->uc_mcontext;
  const U64 ip = context.gregs[REG_RIP];
  if (pending.registers == nullptr) {
    static_cast<void>(std::signal(number, SIG_DFL));  // a fault of the test itself, which now recurs
  } else if (!pending.started) {
    pending.started = true;
    switch_to_trial_state(context);
  } else if (number != SIGTRAP || !pending.repeats || ip != pending.registers->ip) {
    switch_back(context);
    pending.outcome = number;
    pending.started = false;
    pending.registers = nullptr;
  }
}

}  // namespace

RealCpu::RealCpu() : stack_(1 << 18) {
  const stack_t stack{.ss_sp = stack_.data(), .ss_size = stack_.size()};
  ::sigaltstack(&stack, &earlier_stack_);
  struct sigaction action{};
  action.sa_sigaction = on_signal;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  for (std::size_t n = 0; n < kSignals.size(); ++n) ::sigaction(kSignals.at(n), &action, &earlier_actions_.at(n));
}

RealCpu::~RealCpu() {
  for (std::size_t n = 0; n < kSignals.size(); ++n) ::sigaction(kSignals.at(n), &earlier_actions_.at(n), nullptr);
  ::sigaltstack(&earlier_stack_, nullptr);
}

int RealCpu::run(Registers& registers, U32 mxcsr, bool repeats) {
  pending.registers = &registers;
  pending.mxcsr = mxcsr;
  pending.repeats = repeats;
  asm volatile("int3" : : "r"(&pending), "r"(&registers) : "memory");
  return pending.outcome;
}

}  // namespace cfgprof::test
