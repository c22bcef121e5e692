#pragma once

// movs, stos, cmps and scas. A step does a piece of the work, and stays at the instruction while more is left.

#include "collect/lookahead/interpreter/memory.h"
#include "collect/lookahead/x86_64/interpreter/operands.h"
#include "collect/lookahead/x86_64/interpreter/operations/flags.h"

INLINE void advance(struct Machine* m, U64 place, U64 distance) {
  put_word(m, place, plus(value_at(m, place), distance));
}

/// The bytes to process in one step: as many whole elements as fit in the destination's line without overlapping their
/// source.
INLINE U64 piece_size(struct Machine* m, const struct Step* s, U64 count) {
  const U64 size = s->action.size;
  const U64 to = value_at(m, kPlaceRdi).bits;
  U64 piece = (kLineSize - to % kLineSize) & -size;
  if (count < kLineSize && count * size < piece) piece = count * size;
  const int overlaps = s->action.variant == kStringMove && to - value_at(m, kPlaceRsi).bits < piece;
  return s->action.variant >= kStringCompare || piece == 0 || overlaps ? size : piece;
}

/// Leaves in kPlaceResult what is to be stored or compared.
INLINE U64 read_piece(struct Machine* m, const struct Step* s, U64 piece) {
  if (s->action.variant == kStringStore || s->action.variant == kStringScan) {
    const U64 mask = mask_of(s->action.size);
    const struct Value element = masked(value_at(m, kPlaceRax), mask);
    const struct Value repeated = {element.bits * (~0ULL / mask), element.unknown * (~0ULL / mask)};
    for (U64 word = 0; word < kLineSize; word += 8) put_word(m, kPlaceResult + word, repeated);
    return kGoingOn;
  }
  const struct Value from = value_at(m, kPlaceRsi);
  const U64 source = locate_slowly(m, from.bits, from.unknown, piece, kAccessRead);
  if (!is_place(source)) return source;
  copy_bytes(m, kPlaceResult, source, piece);
  advance(m, kPlaceRsi, piece);
  return kGoingOn;
}

NOINLINE U64 step_string(struct Machine* m, const struct Step* s) {
  NOT_NULL(m);
  NOT_NULL(s);
  if (m->cpu.direction_flag) return kEndUnsupported;
  const U64 repetition = s->action.detail;
  const struct Value count = repetition == kOnce ? (struct Value){1, 0} : value_at(m, kPlaceRcx);
  if (count.unknown) return kEndUnknownCondition;
  if (count.bits == 0) return kGoingOn;
  const U64 piece = piece_size(m, s, count.bits);
  const U64 end = read_piece(m, s, piece);
  if (end != kGoingOn) return end;

  const int compares = s->action.variant >= kStringCompare;
  const struct Value to = value_at(m, kPlaceRdi);
  const U64 place = locate_slowly(m, to.bits, to.unknown, piece, compares ? kAccessRead : kAccessWrite);
  if (!is_place(place)) return place;
  advance(m, kPlaceRdi, piece);
  U64 left = count.bits - piece / s->action.size;
  if (repetition != kOnce) *word_at(m, kPlaceRcx) = left;
  if (compares) {
    const struct Value difference =
        add_with_flags(m, s, value_at(m, kPlaceResult), value_at(m, place), kSubtraction, (struct Value){0, 0});
    if (left != 0 && difference.unknown) return kEndUnknownCondition;
    if ((difference.bits == 0) != (repetition == kRepeatWhileEqual)) left = 0;
  } else {
    copy_bytes(m, place, kPlaceResult, piece);
  }
  if (left != 0) m->ip -= s->length;
  return kGoingOn;
}
