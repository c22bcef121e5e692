#pragma once

// Copies the top of a thread's user stack, for the unwinder. For the BPF program only.

#include "collect/lookahead/architecture.h"
#include "collect/lookahead/bpf/mappings.h"
#include "collect/lookahead/trace.h"
#include ARCH_TICK

enum {
  kStackPageBytes = 4096,
  /// Of a stack whose start is too far off to reach, or unknown, as a goroutine's is.
  kPartialStackBytes = 32 << 10,
};

struct StackCopy {
  struct StackHeader header;
  U8 bytes[kMaxStackBytes + kStackPageBytes];
  // The program's own stack has no room for these.
  bpf_user_pt_regs_t user_registers;
  U64 pivots[kMaxNodePivots];
};

/// How many bytes to copy. They end with their mapping, so they are never a device's. They also end where the stack is
/// known to start, which leaves out the program's arguments and environment.
///
/// The mappings are not locked: that fails whenever the thread is changing them, and nothing can map a device over the
/// stack that a thread is running on without crashing it.
INLINE U64 stack_bytes_at(struct StackCopy* copy, struct task_struct* task, struct mm_struct* space, U64 pointer) {
  const U64 mapping = find_mapping(copy->pivots, root_of_mappings(space), pointer);
  if (mapping == 0) return 0;
  U64 end = MAPPING_FIELD(mapping, vm_end);
  if (MAPPING_FIELD(mapping, vm_mm) != (U64)space || pointer < MAPPING_FIELD(mapping, vm_start) || pointer >= end ||
      (MAPPING_FIELD(mapping, vm_flags) & kDeviceFlags)) {
    return 0;
  }
  const U64 of_main_thread = space->start_stack;
  const U64 of_other_thread = thread_pointer_of(task);  // C libraries put a thread's data just above its stack
  if (pointer <= of_main_thread && of_main_thread < end) end = of_main_thread;
  if (pointer <= of_other_thread && of_other_thread < end) end = of_other_thread;
  return end - pointer <= kMaxStackBytes ? end - pointer : kPartialStackBytes;
}

/// Reads page by page, since a large array on the stack leaves pages absent. Those read as zeros.
NOINLINE U64 read_stack(struct StackCopy* copy, U64 pointer, U64 size) {
  NOT_NULL(copy);
  U64 first = kStackPageBytes - within(pointer, kStackPageBytes);
  OPAQUE(first);
  bpf_probe_read_user(copy->bytes, (U32)first, (const void*)pointer);
  LOOP(U64 page = 0; page < kMaxStackBytes / kStackPageBytes; ++page) {
    const U64 done = first + page * kStackPageBytes;
    if (done >= size) break;
    bpf_probe_read_user(copy->bytes + done, kStackPageBytes, (const void*)(pointer + done));
  }
  return 0;
}

/// Fills in the registers and the bytes, unless the thread has no 64-bit user mode.
INLINE void copy_stack(struct StackCopy* copy, struct task_struct* task) {
  struct mm_struct* space = task->mm;
  const U64 pointer = space ? read_user_registers(task, &copy->user_registers, copy->header.registers) : 0;
  if (pointer == 0) return;
  copy->header.register_mask = kCopiedRegisterMask;
  const U64 size = checks_tags_later(task) ? 0 : stack_bytes_at(copy, task, space, pointer);
  if (size != 0) read_stack(copy, pointer, size);
  copy->header.size = (U32)size;
}
