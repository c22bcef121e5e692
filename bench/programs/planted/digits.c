// Counts the digits of numbers of random lengths, and of numbers of one length.
#include "planted.h"

enum { kCount = 1 << 18 };
unsigned mixed[kCount], alike[kCount];

APART long digits_of_mixed(void) {
  long digits = 0;
  for (int i = 0; i < kCount; i++) {
#ifdef FIXED
    digits += (35 - __builtin_clz(mixed[i])) / 4;
#else
    for (unsigned rest = mixed[i]; rest != 0; rest >>= 4) digits++;  // PROBLEM mispredicted
#endif
  }
  return digits;
}

APART long digits_of_alike(void) {
  long digits = 0;
  for (int i = 0; i < kCount; i++) {
    for (unsigned rest = alike[i]; rest != 0; rest >>= 4) digits++;  // DECOY
  }
  return digits;
}

int main(void) {
  for (int i = 0; i < kCount; i++) mixed[i] = next_random() >> (next_random() % 32) | 1, alike[i] = 0x1000 + i % 99;
  for (int round = 0; round < 600; round++) sink = digits_of_mixed() + digits_of_alike();
}
