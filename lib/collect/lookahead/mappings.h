#pragma once

// Keeps a trace away from device memory, where a read can have side effects. The process's mappings are locked for the
// whole trace, and each is checked before its first byte is read. For the BPF program only.

#include <linux/bpf.h>
// These need the types above.
#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "collect/lookahead/architecture.h"
#include "collect/lookahead/kernel_types.h"
#include ARCH_MACHINE

enum {
  // VM_PFNMAP, VM_IO and VM_MIXEDMAP. The last is all that marks a PCI device's memory if that has page structures.
  kDeviceFlags = 0x400 | 0x4000 | 0x10000000,
  // How far below the vDSO the clock pages may start. So far there are at most six.
  kMaxClockBytes = 16 << 12,

  // The mappings are the leaves of a maple tree. A pointer to a node holds the node's type in its low byte.
  kNodeSize = 256,
  kNodeTypeShift = 3,
  kNodeTypeMask = 15,
  kLeafNode = 1,
  kNodeWithGaps = 3,
  kPivotsInNodeWithGaps = 9,
  kMaxTreeHeight = 16,

  // In the count of a reader-writer semaphore.
  kHeldByWriter = 1,
  kReaderShift = 8,
};

INLINE long read_kernel(void* to, U32 size, U64 address) {
  return bpf_probe_read_kernel(to, size, (const void*)address);
}

/// Reads a word of kernel memory; zero if that fails.
INLINE U64 kernel_word(U64 address) {
  U64 word = 0;
  read_kernel(&word, sizeof word, address);
  return word;
}

static long ignore_mapping(void* task, void* mapping, void* context) {
  (void)task, (void)mapping, (void)context;
  return 0;
}

/// A number that changes with the mappings; zero on a kernel that does not count their changes.
INLINE U64 version_of_mappings(struct mm_struct* space) {
  const U64 has_version = 1ULL << 32;
  const struct mm_struct___plain* older = (const void*)space;
  if (bpf_core_field_exists(space->mm_lock_seq)) return has_version | space->mm_lock_seq.sequence;
  return bpf_core_field_exists(older->mm_lock_seq) ? has_version | (U32)older->mm_lock_seq : 0;
}

/// With interrupts off, bpf_find_vma takes the mappings' read lock and leaves its release to a later interrupt. That is
/// why it works only once in a tick, and why no thread can map or unmap anything until this tick is over. It never
/// waits: it fails if a thread is changing the mappings, or is about to.
INLINE U64 lock_mappings(struct task_struct* task, struct mm_struct* space, U64 ip) {
  if (bpf_find_vma(task, ip, ignore_mapping, NULL, 0) != 0) return kEndMappingsBusy;
  // In case a later kernel releases the lock at once, or takes another.
  const S64 lock_count = space->mmap_lock.count.counter;
  return (lock_count & kHeldByWriter) || lock_count >> kReaderShift <= 0 ? kEndMappingsUnknown : kGoingOn;
}

/// kGoingOn if nothing can be mapped into the process until the tick is over, or else why not.
INLINE U64 freeze_mappings(struct Machine* m, struct task_struct* task, U64 ip) {
  struct mm_struct* space = task->mm;
  if (!space) return kEndMappingsUnknown;
  // Only a process's own threads can change its mappings, so a single-threaded process needs no lock. That saves the
  // interrupt that releases it, which in a virtual machine takes nearly a tenth of a trace's time.
  const U64 end = space->mm_users.counter == 1 ? kGoingOn : lock_mappings(task, space, ip);
  if (end != kGoingOn) return end;
  m->mappings.space = (U64)space;
  m->mappings.root = (U64)space->mm_mt.ma_root;
  const U64 id = ADDRESS_SPACE_ID(space);
  const U64 version = version_of_mappings(space);
  if (version == 0 || version != m->mappings.version || id != m->mappings.space_id) m->mappings.readable_count = 0;
  m->mappings.space_id = id;
  m->mappings.version = version;
  return kGoingOn;
}

/// The child of a maple tree node that covers an address. A node holds a pointer to its parent, then the pivots (the
/// last address of each slot but the final one), then the slots.
INLINE U64 child_entry(U64* room, U64 entry, U64 address) {
  const U64 node = entry & -(U64)kNodeSize;
  const U64 pivots =
      (entry >> kNodeTypeShift & kNodeTypeMask) == kNodeWithGaps ? kPivotsInNodeWithGaps : kMaxNodePivots;
  if (read_kernel(room, kMaxNodePivots * sizeof(U64), node + sizeof(U64)) != 0) return 0;
  U64 slot = 0;
  LOOP(; slot < pivots && room[slot] < address; ++slot) {}
  return kernel_word(node + (1 + pivots + slot) * sizeof(U64));
}

/// The vm_area_struct that a maple tree holds for an address, or zero. `room` is for the pivots of a node.
INLINE U64 find_mapping(U64* room, U64 root, U64 address) {
  U64 entry = root;
  LOOP(U64 level = 0, is_leaf = 0; level < kMaxTreeHeight && !is_leaf && entry != 0; ++level) {
    is_leaf = (entry >> kNodeTypeShift & kNodeTypeMask) == kLeafNode;
    entry = child_entry(room, entry, address);
  }
  return entry;
}

INLINE U8* hint_for(struct Machine* m, U64 address) {
  return &m->mappings.hints[within(address >> 12 ^ address >> 21, kRangeHintSlots)];
}

INLINE int is_in_readable_range(const struct Machine* m, U64 index, U64 address) {
  const struct ReadableRange* range = &m->mappings.readable[within(index, kMaxReadableRanges)];
  return index < m->mappings.readable_count && address - range->start < range->size;
}

#define MAPPING_FIELD(mapping, field) kernel_word((mapping) + bpf_core_field_offset(struct vm_area_struct, field))

/// The kernel's clock pages have a device's flags, but are ordinary memory that the kernel or the hypervisor writes. A
/// device can be mapped only through a file, and these have none.
INLINE int holds_clock_pages(const struct Machine* m, U64 mapping, U64 start) {
  const U64 vdso = kernel_word((U64)&VDSO_OF((struct mm_struct*)m->mappings.space));
  U64 file = 1;
  const long error = read_kernel(&file, sizeof file, mapping + bpf_core_field_offset(struct vm_area_struct, vm_file));
  return error == 0 && file == 0 && start < vdso && vdso - start <= kMaxClockBytes;
}

INLINE U64 look_up_mapping(struct Machine* m, U64 address) {
  const U64 entry = find_mapping(m->mappings.pivots, m->mappings.root, address);
  if (entry == 0) return kEndUnreadable;
  // The result is checked against the process and the address, so a misread tree can end a trace, but never allow a
  // read.
  const U64 start = MAPPING_FIELD(entry, vm_start);
  const U64 end = MAPPING_FIELD(entry, vm_end);
  if (MAPPING_FIELD(entry, vm_mm) != m->mappings.space || address < start || address >= end) return kEndMappingsUnknown;
  if ((MAPPING_FIELD(entry, vm_flags) & kDeviceFlags) && !holds_clock_pages(m, entry, start)) return kEndDeviceMemory;
  const U64 index = within(m->mappings.readable_count++, kMaxReadableRanges);
  *hint_for(m, address) = (U8)index;
  m->mappings.readable[index] = (struct ReadableRange){start, end - start};
  return kGoingOn;
}

NOINLINE U64 check_page_slowly(struct Machine* m, U64 address) {
  NOT_NULL(m);
  LOOP(U64 index = 0; index < kMaxReadableRanges && index < m->mappings.readable_count; ++index) {
    if (!is_in_readable_range(m, index, address)) continue;
    *hint_for(m, address) = (U8)index;
    return kGoingOn;
  }
  return look_up_mapping(m, address);
}

/// kGoingOn if the page at `address` may be read, or else why not. It requires a successful `freeze_mappings`.
INLINE U64 check_page(struct Machine* m, U64 address) {
  return UNLIKELY(!is_in_readable_range(m, *hint_for(m, address), address)) ? check_page_slowly(m, address) : kGoingOn;
}
