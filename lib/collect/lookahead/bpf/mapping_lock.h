#pragma once

// Takes the read lock of the interrupted process's mappings. For the BPF program only.
//
// With interrupts off, a helper that takes this lock leaves its release to a later interrupt. So no thread can map or
// unmap anything until this tick is over. The helper never waits: it fails if a thread is changing the mappings, or is
// about to.

#include <linux/bpf.h>
// This needs the types above.
#include <bpf/bpf_helpers.h>

#include "collect/lookahead/architecture.h"
#include "collect/lookahead/bpf/kernel_types.h"
#include ARCH_TICK

enum {
  // In the count of a reader-writer semaphore.
  kHeldByWriter = 1,
  kReaderShift = 8,

  kWorkIsPending = 1,  // IRQ_WORK_PENDING
};

#ifdef OLDER_HELPERS

/// The release that is due on this CPU.
extern const struct stack_map_irq_work up_read_work __ksym;  // NOLINT(readability-identifier-naming)

/// bpf_get_stack takes the lock to find its frames' build ids. With room for no frame, it reads nothing. It does not
/// say whether it got the lock, but a release that is still to come does.
INLINE int try_to_lock(const Tick* tick, struct task_struct* task) {
  U64 no_frames = 0;
  bpf_get_stack((void*)tick, &no_frames, 0, BPF_F_USER_STACK | BPF_F_USER_BUILD_ID);
  const struct stack_map_irq_work* release = bpf_this_cpu_ptr(&up_read_work);
  return (release->irq_work.node.u_flags & kWorkIsPending) && release->mm == task->mm;
}

#else

static long ignore_mapping(void* task, void* mapping, void* context) {
  (void)task, (void)mapping, (void)context;
  return 0;
}

/// It works only once in an interrupt, since each CPU can put off only one release.
INLINE int try_to_lock(const Tick* tick, struct task_struct* task) {
  return bpf_find_vma(task, instruction_pointer(tick), ignore_mapping, NULL, 0) == 0;
}

#endif

/// kGoingOn if the lock is held until the tick is over, or else why not.
INLINE U64 lock_mappings(const Tick* tick, struct task_struct* task, struct mm_struct* space) {
  if (!try_to_lock(tick, task)) return kEndMappingsBusy;
  // In case a later kernel releases the lock at once, or takes another.
  const S64 lock_count = space->mmap_lock.count.counter;
  return (lock_count & kHeldByWriter) || lock_count >> kReaderShift <= 0 ? kEndMappingsUnknown : kGoingOn;
}
