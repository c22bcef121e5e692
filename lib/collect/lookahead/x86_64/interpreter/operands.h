#pragma once

#include "collect/lookahead/interpreter/machine.h"

/// A write of four bytes clears the upper four.
INLINE void put_register(struct Machine* m, U64 place, U64 size, struct Value value) {
  put_masked(m, place, size == 4 ? ~0ULL : mask_of(size), masked(value, mask_of(size)));
}

INLINE struct Value left_of(struct Machine* m, const struct Step* s) { return value_at(m, s->places[kLeft]); }
INLINE struct Value right_of(struct Machine* m, const struct Step* s) { return value_at(m, s->places[kRight]); }

INLINE void put_target(struct Machine* m, const struct Step* s, struct Value value) {
  put_masked(m, s->places[kTarget], mask_of(s->action.write_size), masked(value, mask_of(s->action.size)));
}
