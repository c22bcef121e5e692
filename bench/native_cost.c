// Preloaded into a program, runs the native build of the interpreter from a timer's signal. The totals of steps and
// nanoseconds are kept in the file that NATIVE_COST_FILE names.

#define _GNU_SOURCE  // NOLINT(bugprone-reserved-identifier)
#include <fcntl.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/time.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#include "collect/lookahead/x86_64/interpreter/step.h"

enum {
  kPeriodMicroseconds = 7300,
  kMaxSteps = 4096,
  kMaxNanoseconds = 1000000,  // a trace that takes longer has lost the CPU
};

static struct Machine machine;
static sigjmp_buf after_fault;
static int totals_file;

static long read_target(void* to, U32 size, U64 address) {
  __builtin_memcpy(to, (const void*)address, size);
  return 0;
}

static U64 now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000000ULL + time.tv_nsec;
}

static void time_trace(const greg_t* registers) {
  static const int kGeneral[] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
                                 REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};
  static U64 totals[2];
  const U64 start = now();
  begin_trace(&machine, (struct Start){registers[REG_RIP], registers[REG_EFL], (U64)__builtin_thread_pointer(), 0});
  for (int n = 0; n < 16; ++n) put_word(&machine, PLACE_OF_REGISTER(n), (struct Value){registers[kGeneral[n]], 0});
  U64 steps = 0;
  while (steps < kMaxSteps && step(&machine) == kGoingOn) ++steps;
  const U64 nanoseconds = now() - start;
  if (nanoseconds > kMaxNanoseconds) return;
  totals[0] += steps;
  totals[1] += nanoseconds;
  if (pwrite(totals_file, totals, sizeof totals, 0) < 0) abort();
}

static void on_fault(int number) { siglongjmp(after_fault, number); }

static void on_tick(int number __attribute__((unused)), siginfo_t* details __attribute__((unused)), void* context) {
  struct sigaction programs_own;
  sigaction(SIGSEGV, &(struct sigaction){.sa_handler = on_fault}, &programs_own);
  if (sigsetjmp(after_fault, 1) == 0) time_trace(((ucontext_t*)context)->uc_mcontext.gregs);
  sigaction(SIGSEGV, &programs_own, NULL);
}

__attribute__((constructor)) static void start_ticking(void) {
  static char stack[1 << 17];  // the handler must not write where the trace reads
  const char* path = getenv("NATIVE_COST_FILE");
  if (!path) return;
  totals_file = open(path, O_WRONLY | O_CLOEXEC);
  sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
  sigaction(SIGVTALRM, &(struct sigaction){.sa_sigaction = on_tick, .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK},
            NULL);
  setitimer(ITIMER_VIRTUAL, &(struct itimerval){{0, kPeriodMicroseconds}, {0, kPeriodMicroseconds}}, NULL);
}
