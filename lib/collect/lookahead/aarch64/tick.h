#pragma once

// Reads the state of the thread that a timer tick interrupted. For the BPF program only.

#include <linux/bpf_perf_event.h>
// These need the types above.
#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "collect/lookahead/aarch64/interpreter/registers.h"
#include "collect/lookahead/bpf/kernel_types.h"

typedef struct bpf_perf_event_data Tick;

enum {
  // Of the processor's state. Both are zero in a 64-bit thread.
  kLevelBits = 0xf,
  kIs32Bit = 0x10,
};

INLINE int interrupted_kernel(const Tick* tick) { return (tick->regs.pstate & kLevelBits) != 0; }
INLINE int runs_64_bit_code(const Tick* tick) { return (tick->regs.pstate & kIs32Bit) == 0; }
INLINE U64 instruction_pointer(const Tick* tick) { return tick->regs.pc; }

/// A system call leaves no mark in the registers. Only the first instruction's page is known to be safe to read.
INLINE int follows_system_call(struct Machine* m, const Tick* tick) {
  enum { kMinPageBytes = 4096 };
  const U32 system_call = 0xd4000001;
  const U64 ip = instruction_pointer(tick);
  U32* word = (U32*)m->code;
  return ip % kMinPageBytes >= sizeof *word &&
         bpf_probe_read_user(word, sizeof *word, (const void*)(ip - sizeof *word)) == 0 && *word == system_call;
}

INLINE struct Value system_call_number(struct Machine* m) { return value_at(m, place_of_register(8)); }

/// Whether a read of the thread's memory by the kernel could make the thread fault later: with asynchronous checks of
/// memory tags, a read through an untagged address is charged to the thread.
INLINE int checks_tags_later(struct task_struct* task) {
  enum { kAsynchronousBit = 39 };
  return bpf_core_field_exists(task->thread.sctlr_user) && (task->thread.sctlr_user >> kAsynchronousBit & 1);
}

/// As of the thread's creation or its last context switch, since a thread sets it without the kernel.
INLINE U64 thread_pointer_of(struct task_struct* task) { return task->thread.uw.tp_value; }

/// The general registers, the stack pointer and the program counter, by their numbers in perf events.
#define kCopiedRegisterMask 0x1ffffffffULL  // NOLINT(readability-identifier-naming): too large for an enum in C

/// Reads the registers with which the thread left user mode, and returns its stack pointer. That is zero for a thread
/// of the kernel's own, or a 32-bit one.
INLINE U64 read_user_registers(struct task_struct* task, bpf_user_pt_regs_t* from, U64* to) {
  const void* saved = (const void*)bpf_task_pt_regs(task);
  if (bpf_probe_read_kernel(from, sizeof *from, saved) != 0) return 0;
  if ((from->pstate & (kLevelBits | kIs32Bit)) != 0 || from->pc == 0) return 0;
  return bpf_probe_read_kernel(to, kCopiedRegisters * sizeof *to, saved) == 0 ? from->sp : 0;
}

/// Whether the main thread's pointer is that of the program that it runs. glibc tells the kernel where it keeps the
/// thread's id, which is just before the pointer, and an exec forgets that. Without random addresses, another
/// program's pointer would be as near.
INLINE int has_own_thread_pointer(struct task_struct* task) {
  enum { kHasRandomAddresses = 0x400000, kMaxDescriptorBytes = 4096 };  // the first is PF_RANDOMIZE
  U64 id_address = 0;
  bpf_core_read(&id_address, sizeof id_address, &task->clear_child_tid);
  return (task->flags & kHasRandomAddresses) && thread_pointer_of(task) - id_address < kMaxDescriptorBytes;
}

/// Zero if it cannot be trusted. From an exec until the next context switch, the kernel still has the old program's.
INLINE U64 current_thread_pointer(struct Machine* m, struct task_struct* task) {
  if (task->pid != task->tgid || has_own_thread_pointer(task)) return thread_pointer_of(task);
  const U64 switches = task->nvcsw + task->nivcsw;
  struct FirstSight* first = &m->tables.first_sights[within(m->mappings.space_id, kFirstSightSlots)];
  if (first->space_id != m->mappings.space_id) *first = (struct FirstSight){m->mappings.space_id, switches};
  return first->switches != switches ? thread_pointer_of(task) : 0;
}

INLINE U64 vector_bytes_of(struct task_struct* task) {
  const struct task_struct___one_length* older = (const void*)task;
  if (bpf_core_field_exists(task->thread.vl)) return task->thread.vl[0];
  return bpf_core_field_exists(older->thread.sve_vl) ? older->thread.sve_vl : 0;
}

INLINE struct Start start_of(struct Machine* m, const Tick* tick, struct task_struct* task,
                             const struct TraceSettings* limits) {
  struct mm_struct* space = task->mm;
  return (struct Start){.ip = tick->regs.pc,
                        .pstate = tick->regs.pstate,
                        .thread_pointer = current_thread_pointer(m, task),
                        .highest_address = space ? space->start_stack : 0,
                        .vector_bytes = vector_bytes_of(task),
                        .zeroing = limits->processor_facts,
                        .counter_rate = limits->counter_line.rate};
}

INLINE void put_registers(struct Machine* m, const Tick* tick) {
  // The verifier lets the context be read only at constant offsets. The stack pointer follows the others.
  const volatile U64* from = (const volatile U64*)&tick->regs;
#pragma unroll
  for (U64 number = 0; number < 32; ++number) put_word(m, place_of_register(number), (struct Value){from[number], 0});
}
