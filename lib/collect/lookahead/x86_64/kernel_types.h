#pragma once

// The kernel types that differ between architectures. Only ../bpf/kernel_types.h includes this, as its pragma must
// apply.

#include <linux/types.h>

struct mm_context {  // NOLINT(readability-identifier-naming): the kernel's name
  __u64 ctx_id;
  void* vdso;
};

struct thread_struct {  // NOLINT(readability-identifier-naming): the kernel's name
  unsigned long fsbase;
  unsigned long features;  // the shadow stack's state, since Linux 6.6
};

enum { kMaxPageBytes = 4 << 10 };

/// Identifies an mm_struct. The kernel never reuses the number.
#define ADDRESS_SPACE_ID(space) ((space)->context.ctx_id)
/// The address of its vDSO, just above the pages that the vDSO reads the time from.
#define VDSO_OF(space) ((space)->context.vdso)
