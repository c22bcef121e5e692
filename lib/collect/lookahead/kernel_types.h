#pragma once

// The parts of the kernel's types that the BPF program needs. libbpf finds where they really are.

#include <linux/types.h>

// NOLINTBEGIN(readability-identifier-naming): the kernel's names
#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

typedef struct {
  int counter;
} atomic_t;

typedef struct {
  __s64 counter;
} atomic64_t;

struct rw_semaphore {
  atomic64_t count;
};

struct maple_tree {
  void* ma_root;
};

struct mm_context {
  __u64 ctx_id;  // never given out twice
};

struct seqcount {
  unsigned int sequence;
};

struct mm_struct {
  atomic_t mm_users;
  struct maple_tree mm_mt;
  struct rw_semaphore mmap_lock;
  struct seqcount mm_lock_seq;  // changes whenever the lock has been held for writing
  struct mm_context context;
};

/// From 6.4 to 6.12 that is a plain number. libbpf ignores a name from three underscores on.
struct mm_struct___plain {  // NOLINT(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp)
  int mm_lock_seq;
};

struct vm_area_struct {
  unsigned long vm_start;
  unsigned long vm_end;
  struct mm_struct* vm_mm;
  unsigned long vm_flags;
};

struct thread_struct {
  unsigned long fsbase;
  unsigned long features;  // since 6.6; the shadow stack's
};

struct task_struct {
  struct mm_struct* mm;
  struct task_struct* group_leader;
  __u64 start_time;
  __u64 self_exec_id;
  char comm[16];
  struct thread_struct thread;
};

#pragma clang attribute pop
// NOLINTEND(readability-identifier-naming)
