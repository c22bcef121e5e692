#pragma once

// Reads the state of the thread that a timer tick interrupted. For the BPF program only.

#include <linux/bpf_perf_event.h>
// This needs the types above.
#include <bpf/bpf_core_read.h>

#include "collect/lookahead/bpf/kernel_types.h"
#include "collect/lookahead/interpreter/machine.h"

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
INLINE int follows_system_call(struct Machine* m, const Tick* tick) {
  (void)m;
  return tick->regs.rcx == tick->regs.rip && ((tick->regs.r11 ^ tick->regs.eflags) & kUserFlags) == 0;
}

INLINE struct Value system_call_number(struct Machine* m) { return value_at(m, kPlaceRax); }

/// Whether a read of the thread's memory by the kernel could make the thread fault later.
INLINE int checks_tags_later(struct task_struct* task) {
  (void)task;
  return 0;
}

INLINE U64 thread_pointer_of(struct task_struct* task) { return task->thread.fsbase; }

/// The general registers, the instruction pointer and the flags, by their numbers in perf events.
enum { kCopiedRegisterMask = 0xff03ff };

/// Reads the registers with which the thread left user mode, and returns its stack pointer. That is zero for a thread
/// of the kernel's own, or a 32-bit one.
INLINE U64 read_user_registers(struct task_struct* task, struct pt_regs* from, U64* to) {
  if (bpf_probe_read_kernel(from, sizeof *from, (const void*)bpf_task_pt_regs(task)) != 0) return 0;
  if ((from->cs & 0xffff) != kUser64Segment || from->rip == 0) return 0;
  to[0] = from->rax, to[1] = from->rbx, to[2] = from->rcx, to[3] = from->rdx, to[4] = from->rsi, to[5] = from->rdi;
  to[6] = from->rbp, to[7] = from->rsp, to[8] = from->rip, to[9] = from->eflags, to[10] = from->r8, to[11] = from->r9;
  to[12] = from->r10, to[13] = from->r11, to[14] = from->r12, to[15] = from->r13, to[16] = from->r14,
  to[17] = from->r15;
  return from->rsp;
}

INLINE struct Start start_of(struct Machine* m, const Tick* tick, struct task_struct* task,
                             const struct TraceSettings* limits) {
  (void)m, (void)limits;
  const U64 shadow_stack = bpf_core_field_exists(task->thread.features) ? task->thread.features : 0;
  return (struct Start){tick->regs.rip, tick->regs.eflags, task->thread.fsbase, shadow_stack};
}

INLINE void put_registers(struct Machine* m, const Tick* tick) {
  const struct pt_regs* from = &tick->regs;
// The verifier lets the context be read only field by field, at constant offsets.
#define PUT(number, name) put_word(m, PLACE_OF_REGISTER(number), (struct Value){*(const volatile U64*)&from->name, 0})
  PUT(0, rax), PUT(1, rcx), PUT(2, rdx), PUT(3, rbx), PUT(4, rsp), PUT(5, rbp), PUT(6, rsi), PUT(7, rdi);
  PUT(8, r8), PUT(9, r9), PUT(10, r10), PUT(11, r11), PUT(12, r12), PUT(13, r13), PUT(14, r14), PUT(15, r15);
#undef PUT
}
