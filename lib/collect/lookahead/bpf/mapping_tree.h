#pragma once

// Searches the kernel's tree of a process's mappings: a maple tree since Linux 6.1, and a red-black tree before. The
// tree may be changing, so a caller must check what it gets. For the BPF program only.

#include <linux/bpf.h>
// These need the types above.
#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "collect/lookahead/bpf/kernel_types.h"
#include "collect/lookahead/bpf/mapping_cache.h"

enum {
  // The mappings are the leaves of a maple tree. A pointer to a node holds the node's type in its low byte.
  kNodeSize = 256,
  kNodeTypeShift = 3,
  kNodeTypeMask = 15,
  kLeafNode = 1,
  kNodeWithGaps = 3,
  kPivotsInNodeWithGaps = 9,
  kMaxMapleHeight = 16,

  kMaxRedBlackHeight = 40,  // enough for a million mappings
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

#define MAPPING_FIELD(mapping, field) kernel_word((mapping) + bpf_core_field_offset(struct vm_area_struct, field))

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

INLINE U64 find_in_maple_tree(U64* room, U64 root, U64 address) {
  U64 entry = root;
  LOOP(U64 level = 0, is_leaf = 0; level < kMaxMapleHeight && !is_leaf && entry != 0; ++level) {
    is_leaf = (entry >> kNodeTypeShift & kNodeTypeMask) == kLeafNode;
    entry = child_entry(room, entry, address);
  }
  return entry;
}

INLINE U64 find_in_red_black_tree(U64 root, U64 address) {
  U64 node = root;
  LOOP(U64 level = 0; level < kMaxRedBlackHeight && node != 0; ++level) {
    const U64 mapping = node - bpf_core_field_offset(struct vm_area_struct, vm_rb);
    if (address >= MAPPING_FIELD(mapping, vm_end)) {
      node = kernel_word(node + bpf_core_field_offset(struct rb_node, rb_right));
    } else if (address < MAPPING_FIELD(mapping, vm_start)) {
      node = kernel_word(node + bpf_core_field_offset(struct rb_node, rb_left));
    } else {
      return mapping;
    }
  }
  return 0;
}

/// A constant when the program is loaded, so the kernel drops the code for the other tree.
INLINE int has_maple_tree(void) { return bpf_core_field_exists(((struct mm_struct*)0)->mm_mt); }

INLINE U64 root_of_mappings(struct mm_struct* space) {
  return has_maple_tree() ? (U64)space->mm_mt.ma_root : (U64)space->mm_rb.rb_node;
}

/// The vm_area_struct that the tree holds for an address, or zero. `room` is for the pivots of a node.
INLINE U64 find_mapping(U64* room, U64 root, U64 address) {
  return has_maple_tree() ? find_in_maple_tree(room, root, address) : find_in_red_black_tree(root, address);
}
