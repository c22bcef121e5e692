#pragma once

// The kernel types that differ between architectures. Only ../bpf/kernel_types.h includes this, as its pragma must
// apply.

#include <linux/types.h>

struct mm_context {  // NOLINT(readability-identifier-naming): the kernel's name
  struct {
    __s64 counter;
  } id;
  void* vdso;
};

struct thread_struct {  // NOLINT(readability-identifier-naming): the kernel's name
  struct {
    unsigned long tp_value;
  } uw;
  unsigned int vl[2];  // the bytes of SVE's vectors, and of SME's; since Linux 5.16
  __u64 sctlr_user;
};

/// Before Linux 5.16. libbpf ignores the part of a name from three underscores on.
struct task_struct___one_length {  // NOLINT(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp,
                                   // readability-identifier-naming)
  struct {
    unsigned int sve_vl;
  } thread;
};

enum { kMaxPageBytes = 64 << 10 };

/// Identifies an mm_struct. The kernel reuses its lower bits only along with new upper ones.
#define ADDRESS_SPACE_ID(space) ((U64)(space)->context.id.counter)
/// The address of its vDSO, just above the pages that the vDSO reads the time from.
#define VDSO_OF(space) ((space)->context.vdso)
