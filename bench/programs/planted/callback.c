// Calls a tiny function through a pointer that never changes, and a slow one through another.
#include "planted.h"

static long plus_one(long value) { return value + 1; }

static long hashed(long value) {
  for (int i = 0; i < 200; i++) value = value * 31 + i;
  return value;
}

long (*step)(long) = plus_one, (*digest)(long) = hashed;

APART long step_often(long value) {
  for (int i = 0; i < 100000; i++) {
#ifdef FIXED
    value = step == plus_one ? plus_one(value) : step(value);
#else
    value = step(value);  // PROBLEM dominant_target
#endif
  }
  return value;
}

APART long digest_seldom(long value) {
  for (int i = 0; i < 500; i++) value = digest(value);  // DECOY
  return value;
}

int main(void) {
  for (int round = 0; round < 8000; round++) sink = digest_seldom(step_often(round));
}
