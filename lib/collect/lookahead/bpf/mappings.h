#pragma once

// Keeps a trace away from device memory, where a read can have side effects. The process's mappings are locked for the
// whole trace, and each is checked before its first byte is read. For the BPF program only.

#include <linux/bpf.h>
// These need the types above.
#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "collect/lookahead/bpf/kernel_types.h"
#include "collect/lookahead/bpf/mapping_lock.h"
#include "collect/lookahead/bpf/mapping_tree.h"
#include "collect/lookahead/interpreter/machine.h"

enum {
  // VM_PFNMAP, VM_IO and VM_MIXEDMAP. The last is all that marks a PCI device's memory if that has page structures.
  kDeviceFlags = 0x400 | 0x4000 | 0x10000000,
  // How far below the vDSO the clock pages may start. So far there are at most six.
  kMaxClockBytes = 16 * kMaxPageBytes,
};

/// A number that changes with the mappings; zero on a kernel that does not count their changes.
INLINE U64 version_of_mappings(struct mm_struct* space) {
  const U64 has_version = 1ULL << 32;
  const struct mm_struct___plain* older = (const void*)space;
  if (bpf_core_field_exists(space->mm_lock_seq)) return has_version | space->mm_lock_seq.sequence;
  return bpf_core_field_exists(older->mm_lock_seq) ? has_version | (U32)older->mm_lock_seq : 0;
}

/// kGoingOn if nothing can be mapped into the process until the tick is over, or else why not.
INLINE U64 freeze_mappings(struct Machine* m, const Tick* tick, struct task_struct* task) {
  struct mm_struct* space = task->mm;
  if (!space) return kEndMappingsUnknown;
  // Only a process's own threads can change its mappings, so a single-threaded process needs no lock. That saves the
  // interrupt that releases it, which in a virtual machine takes nearly a tenth of a trace's time.
  const U64 end = space->mm_users.counter == 1 ? kGoingOn : lock_mappings(tick, task, space);
  if (end != kGoingOn) return end;
  m->mappings.space = (U64)space;
  m->mappings.root = root_of_mappings(space);
  const U64 id = ADDRESS_SPACE_ID(space);
  const U64 version = version_of_mappings(space);
  if (version == 0 || version != m->mappings.version || id != m->mappings.space_id) m->mappings.readable_count = 0;
  m->mappings.space_id = id;
  m->mappings.version = version;
  return kGoingOn;
}

INLINE U8* hint_for(struct Machine* m, U64 address) {
  return &m->mappings.hints[within(address >> 12 ^ address >> 21, kRangeHintSlots)];
}

INLINE int is_in_readable_range(const struct Machine* m, U64 index, U64 address) {
  const struct ReadableRange* range = &m->mappings.readable[within(index, kMaxReadableRanges)];
  return index < m->mappings.readable_count && address - range->start < range->size;
}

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
