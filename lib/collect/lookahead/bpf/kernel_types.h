#pragma once

// The fields of the kernel's types that the BPF program needs. libbpf relocates them to their real offsets (CO-RE).

#include <linux/types.h>

#include "collect/lookahead/architecture.h"

// NOLINTBEGIN(readability-identifier-naming): the kernel's names
#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

#include ARCH_KERNEL_TYPES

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

struct rb_node {
  struct rb_node* rb_right;
  struct rb_node* rb_left;
};

struct rb_root {
  struct rb_node* rb_node;
};

struct seqcount {
  unsigned int sequence;
};

struct mm_struct {
  atomic_t mm_users;
  struct maple_tree mm_mt;  // a kernel has either this or the next
  struct rb_root mm_rb;
  struct rw_semaphore mmap_lock;
  struct seqcount mm_lock_seq;  // changes whenever the lock has been held for writing
  unsigned long start_stack;
  struct mm_context context;
};

/// From Linux 6.4 to 6.12, `mm_lock_seq` is an int. libbpf ignores the part of a name from three underscores on.
struct mm_struct___plain {  // NOLINT(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp)
  int mm_lock_seq;
};

struct vm_area_struct {
  unsigned long vm_start;
  unsigned long vm_end;
  struct mm_struct* vm_mm;
  unsigned long vm_flags;
  void* vm_file;
  struct rb_node vm_rb;
};

struct irq_work {
  struct {
    unsigned int u_flags;
  } node;
};

struct stack_map_irq_work {
  struct irq_work irq_work;
  struct mm_struct* mm;
};

struct task_io_accounting {
  __u64 syscr;
  __u64 syscw;
};

struct task_struct {
  unsigned int flags;
  int pid;
  int tgid;
  struct mm_struct* mm;
  struct task_struct* group_leader;
  __u64 start_time;
  __u64 self_exec_id;
  char comm[16];
  int* clear_child_tid;
  unsigned long nvcsw;
  unsigned long nivcsw;
  struct task_io_accounting ioac;
  struct thread_struct thread;
};

#pragma clang attribute pop
// NOLINTEND(readability-identifier-naming)
