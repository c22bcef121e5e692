#pragma once

// The parts of the kernel's types that the BPF program needs. libbpf finds where they really are.

#include <linux/types.h>

// NOLINTBEGIN(readability-identifier-naming): the kernel's names
#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

typedef struct {
  __s64 counter;
} atomic64_t;

struct rw_semaphore {
  atomic64_t count;
};

struct maple_tree {
  void* ma_root;
};

struct mm_struct {
  struct maple_tree mm_mt;
  struct rw_semaphore mmap_lock;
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
