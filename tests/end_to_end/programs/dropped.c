// `outer` is live. The linker drops the functions in dropped.h, which the test writes, and folds `twin` into `outer`.
#define LIVE(name) __attribute__((noinline, section(".text." #name))) unsigned name

static inline unsigned inner(unsigned x) { return (x * 1664525u + 11) ^ x >> 13; }

LIVE(outer)(unsigned x, unsigned rounds) {
  while (rounds--) x = inner(x) % 3 ? inner(x + 1) : x / 7;
  return x;
}

LIVE(twin)(unsigned x, unsigned rounds) {
  while (rounds--) x = inner(x) % 3 ? inner(x + 1) : x / 7;
  return x;
}

LIVE(run)(unsigned x) { return outer(x, 100) + twin(x, 200); }

#include "dropped.h"
