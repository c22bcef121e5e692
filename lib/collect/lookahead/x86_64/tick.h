#pragma once

// Reads the state of the thread that a timer tick interrupted. For the BPF program only.

#include <asm/unistd_64.h>
#include <linux/bpf_perf_event.h>
// This needs the types above.
#include <bpf/bpf_core_read.h>

#include "collect/lookahead/kernel_types.h"
#include "collect/lookahead/x86_64/interpreter/machine.h"

typedef struct bpf_perf_event_data Tick;

enum {
  kUser64Segment = 0x33,
  kPrivilegeBits = 3,   // of a segment selector; zero in the kernel
  kUserFlags = 0xffff,  // the CPU may set higher ones when it takes an interrupt
};

INLINE int interrupted_kernel(const Tick* tick) { return (tick->regs.cs & kPrivilegeBits) == 0; }
INLINE int runs_64_bit_code(const Tick* tick) { return (tick->regs.cs & 0xffff) == kUser64Segment; }
INLINE U64 instruction_pointer(const Tick* tick) { return tick->regs.rip; }

/// A system call leaves its return address and the flags in these registers.
INLINE int follows_system_call(const Tick* tick) {
  return tick->regs.rcx == tick->regs.rip && ((tick->regs.r11 ^ tick->regs.eflags) & kUserFlags) == 0;
}

/// What the system call at which the interpreter stands adds to the kernel's counts of reads and writes.
INLINE U32 io_calls_made_by(struct Machine* m) {
  const struct Value number = value_at(m, PLACE_OF_REGISTER(0));
  if ((U32)number.unknown != 0) return 0;
  switch ((U32)number.bits) {
    case __NR_read:
    case __NR_write:
    case __NR_pread64:
    case __NR_pwrite64:
    case __NR_readv:
    case __NR_writev:
    case __NR_preadv:
    case __NR_pwritev:
    case __NR_preadv2:
    case __NR_pwritev2:
      return 1;
    case __NR_sendfile:
    case __NR_copy_file_range:
      return 2;
    default:
      return 0;
  }
}

INLINE U64 shadow_stack_of(struct task_struct* task) {
  return bpf_core_field_exists(task->thread.features) ? task->thread.features : 0;
}

INLINE struct Start start_of(const Tick* tick, struct task_struct* task, U64 ip, U64 shadow_stack) {
  return (struct Start){ip, tick->regs.eflags, task->thread.fsbase, shadow_stack};
}

INLINE void put_registers(struct Machine* m, const Tick* tick) {
  const struct pt_regs* from = &tick->regs;
// The verifier lets the context be read only field by field, at constant offsets.
#define PUT(number, name) put_word(m, PLACE_OF_REGISTER(number), (struct Value){*(const volatile U64*)&from->name, 0})
  PUT(0, rax), PUT(1, rcx), PUT(2, rdx), PUT(3, rbx), PUT(4, rsp), PUT(5, rbp), PUT(6, rsi), PUT(7, rdi);
  PUT(8, r8), PUT(9, r9), PUT(10, r10), PUT(11, r11), PUT(12, r12), PUT(13, r13), PUT(14, r14), PUT(15, r15);
#undef PUT
}
