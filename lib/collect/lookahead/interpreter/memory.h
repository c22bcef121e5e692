#pragma once

// The target's memory as a trace sees it: cache lines are copied in on first use, and stores change only the copies.
// Functions that look up a place return either the place or a TraceEnd, which is always smaller.

#include "collect/lookahead/interpreter/machine.h"

/// Supplied by whoever includes the interpreter. Returns 0 if it could read all of it.
static long read_target(void* to, U32 size, U64 address);
#ifndef READ_LINE
#define READ_LINE(m, to, address) read_target(to, kLineSize, address)
#endif
/// kGoingOn if the page that holds an address may be read, or else a TraceEnd.
#ifndef CHECK_PAGE
#ifdef __bpf__
#error "Traces would read device memory. Include this only after CHECK_PAGE is defined."
#endif
#define CHECK_PAGE(m, address) kGoingOn
#endif

enum {
  // An entry of `lines` is an epoch, a line's number, this bit, and a cell's number.
  kLineIsClean = kCellCount,
  kLineNumberShift = 10,
  // An entry of `pages` is an epoch, a page's number, and these bits.
  kPageHoldsCode = 1,
  kPageIsWritten = 2,
  kPageShift = 12,
  kMaxProbes = 12,
  kProbeStride = 37,
};

INLINE int is_place(U64 place_or_end) { return place_or_end >= kPlaceZero; }
INLINE int is_stale(const struct Machine* m, U64 entry) { return (entry ^ m->epoch) >> kEpochShift != 0; }

INLINE U64 page_key(const struct Machine* m, U64 address) { return m->epoch | (address >> kPageShift) << 2; }
INLINE U64 page_hash(U64 address) { return (address >> kPageShift) * 0x9e3779b97f4a7c15 >> 40; }

NOINLINE U64 record_page_use_slowly(struct Machine* m, U64 address, U64 use) {
  NOT_NULL(m);
  const U64 key = page_key(m, address);
  LOOP(U64 probe = 0; probe < kMaxProbes; ++probe) {
    U64* entry = &m->pages[within(page_hash(address) + probe, kPageSlots)];
    if (is_stale(m, *entry)) *entry = key;
    if ((*entry ^ key) >> 2 != 0) continue;
    *entry |= use;
    return (*entry & 3) == (kPageHoldsCode | kPageIsWritten) ? kEndCodeWritten : kGoingOn;
  }
  return kEndBuffersFull;
}

/// Records that a page is executed or written. A page that is both ends the trace, since decoded instructions may be
/// stale.
INLINE U64 record_page_use(struct Machine* m, U64 address, U64 use) {
  U64* entry = &m->pages[within(page_hash(address), kPageSlots)];
  const U64 noted = page_key(m, address) | use;
  if (UNLIKELY(is_nonzero(*entry ^ noted) & is_zero((*entry ^ noted) >> kEpochShift)))
    return record_page_use_slowly(m, address, use);
  *entry = noted;
  return kGoingOn;
}

INLINE U64 line_key(const struct Machine* m, U64 address) { return m->epoch | address / kLineSize << kLineNumberShift; }
INLINE U64 line_hash(U64 address) { return address / kLineSize ^ address >> 16; }
INLINE U64 place_in_line(U64 entry, U64 address) { return entry % kCellCount * kCellSize + address % kLineSize; }

/// The slot that holds the line or is free for it, or kLineSlots.
NOINLINE U64 find_line_slot(struct Machine* m, U64 address) {
  NOT_NULL(m);
  const U64 key = line_key(m, address);
  LOOP(U64 probe = 0; probe < kMaxProbes; ++probe) {
    const U64 slot = within(line_hash(address) + probe * kProbeStride, kLineSlots);
    if (is_stale(m, m->lines[slot]) || (m->lines[slot] ^ key) >> kLineNumberShift == 0) return slot;
  }
  return kLineSlots;
}

NOINLINE U64 open_line(struct Machine* m, U64 address, U64 access) {
  NOT_NULL(m);
  if (address >> kAddressBits != 0) return kEndUnreadable;
  U64 slot = within(line_hash(address), kLineSlots);
  const U64 mismatch = (m->lines[slot] ^ line_key(m, address)) >> kLineNumberShift;
  if (mismatch != 0 && !is_stale(m, m->lines[slot])) slot = find_line_slot(m, address);
  if (slot >= kLineSlots) return kEndBuffersFull;
  U64* entry = &m->lines[within(slot, kLineSlots)];
  if (is_stale(m, *entry)) {
    if (m->next_cell >= kCellCount) return kEndBuffersFull;
    const U64 refusal = CHECK_PAGE(m, address);
    if (refusal != kGoingOn) return refusal;
    UnalignedU64* cell = word_at(m, m->next_cell * kCellSize);
    if (READ_LINE(m, cell, address & -(U64)kLineSize) != 0) return kEndUnreadable;
    for (int word = 0; word < kLineSize / 8; ++word) cell[kLineSize / 8 + word] = 0;
    *entry = line_key(m, address) | kLineIsClean | m->next_cell++;
  }
  if (access == kAccessWrite && (*entry & kLineIsClean)) {
    const U64 end = record_page_use(m, address, kPageIsWritten);
    if (end != kGoingOn) return end;
    *entry &= ~(U64)kLineIsClean;
  }
  return place_in_line(*entry, address);
}

INLINE U64 open_split(struct Machine* m, U64 address, U64 size, U64 access) {
  const U64 first_size = kLineSize - address % kLineSize;
  const U64 first = open_line(m, address, access);
  if (!is_place(first)) return first;
  const U64 second = open_line(m, address + first_size, access);
  if (!is_place(second)) return second;
  copy_bytes(m, kPlaceSplit, first, first_size);
  copy_bytes(m, kPlaceSplit + first_size, second, size - first_size);
  if (access == kAccessWrite) {
    m->split_address = address;
    m->split_size = size;
  }
  return kPlaceSplit;
}

NOINLINE U64 finish_split_store(struct Machine* m) {
  NOT_NULL(m);
  const U64 first_size = kLineSize - m->split_address % kLineSize;
  copy_bytes(m, open_line(m, m->split_address, kAccessWrite), kPlaceSplit, first_size);
  copy_bytes(m, open_line(m, m->split_address + first_size, kAccessWrite), kPlaceSplit + first_size,
             m->split_size - first_size);
  m->split_size = 0;
  return 0;
}

NOINLINE U64 locate_slowly(struct Machine* m, U64 address, U64 unknown, U64 size, U64 access) {
  NOT_NULL(m);
  if (unknown != 0) return access == kAccessWrite ? kEndUnknownAddress : kPlaceUnknown;
  if (address % kLineSize + size > kLineSize) return open_split(m, address, size, access);
  return open_line(m, address, access);
}

/// Finds the place of a memory operand. It is valid until the next call.
INLINE U64 locate(struct Machine* m, struct Value address, U64 size, U64 access) {
  const U64 entry = m->lines[within(line_hash(address.bits), kLineSlots)];
  // A read does not care whether the line is clean, so it drops one bit more.
  const U64 mismatch = (entry ^ line_key(m, address.bits)) >> (kLineNumberShift - (access & 1));
  const U64 crosses = (address.bits % kLineSize + size - 1) / kLineSize;
  if (UNLIKELY(mismatch | crosses | address.unknown | address.bits >> kAddressBits)) {
    if (!(crosses | address.unknown)) return open_line(m, address.bits, access);
    return locate_slowly(m, address.bits, address.unknown, size, access);
  }
  return place_in_line(entry, address.bits);
}
