#pragma once

#include "collect/lookahead/portable.h"

enum {
  kMaxReadableRanges = 32,
  kRangeHintSlots = 512,
  kMaxNodePivots = 15,
};

/// A mapping that is not device memory.
struct ReadableRange {
  U64 start;
  U64 size;
};

/// What mappings.h has found out about the traced process's mappings. A Machine holds one.
struct MappingCache {
  U64 space;     // the kernel address of the process's mm_struct
  U64 root;      // the kernel address of its tree's root
  U64 space_id;  // `readable` is valid for as long as this and `version` stay the same
  U64 version;
  U64 readable_count;
  U8 hints[kRangeHintSlots];                          // by page: which of `readable` to try first
  struct ReadableRange readable[kMaxReadableRanges];  // the most recently found
  U64 pivots[kMaxNodePivots];                         // of the tree node that is being searched
};
