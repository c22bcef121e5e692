#pragma once

// The target's code as a trace sees it. A read costs as much as several steps, whatever its size, so code is copied in
// aligned chunks, which are kept until the trace ends or another chunk needs the slot. Each is followed by the first
// bytes of the next, so that an instruction is always in one piece.

#include "collect/lookahead/interpreter/memory.h"

enum { kPageBytes = 1 << kPageShift, kChunkOverlap = kMaxInstructionBytes + 1 };

INLINE U64 chunk_slot(U64 ip) { return within(ip / kChunkSize ^ ip / kChunkSize / kChunkCount, kChunkCount); }
INLINE U64 chunk_key(const struct Machine* m, U64 ip) { return m->epoch | (ip & -(U64)kChunkSize); }
/// Zero if the code at `ip` has been copied.
INLINE U64 lacks_chunk(const struct Machine* m, U64 ip) { return m->chunks[chunk_slot(ip)] ^ chunk_key(m, ip); }

/// Where in `code` the copy of the byte at `ip` belongs.
INLINE U64 code_offset(U64 ip) { return chunk_slot(ip) * kChunkStride + ip % kChunkSize; }

/// The mask is for the verifier, which only needs the result to lie within the Machine.
INLINE U8* code_place(struct Machine* m, U64 offset) { return m->code + within(offset, 2 * kChunkCount * kChunkSize); }
INLINE U64 code_at(struct Machine* m, U64 offset) { return *(const UnalignedU64*)code_place(m, offset); }

INLINE U64 rest_of_page(U64 address) { return kPageBytes - address % kPageBytes; }

/// Copies code from within one page.
INLINE U64 read_code(struct Machine* m, U64 offset, U32 size, U64 address) {
  if (address >> kAddressBits != 0) return kEndUnreadable;
  const U64 refusal = CHECK_PAGE(m, address);
  if (refusal != kGoingOn) return refusal;
  if (read_target(code_place(m, offset), size, address) != 0) return kEndUnreadable;
  return record_page_use(m, address, kPageHoldsCode);
}

/// Copies the chunk that holds `ip`. The last chunk of a page gets no overlap, since the next page may be unreadable.
INLINE U64 fetch_chunk(struct Machine* m, U64 ip) {
  const U64 start = ip & -(U64)kChunkSize;
  const U64 overlap = kChunkOverlap & all_if(rest_of_page(start) - kChunkSize);
  const U64 end = read_code(m, code_offset(start), (U32)(kChunkSize + within(overlap, 2 * kChunkOverlap)), start);
  m->chunks[chunk_slot(ip)] = end == kGoingOn ? chunk_key(m, ip) : 0;
  return end;
}
