// Filters random values, and then values that alternate.
#include "planted.h"

enum { kCount = 1 << 20 };
unsigned char random_values[kCount], alternating[kCount], kept[kCount];

APART int keep_large(void) {
  int n = 0;
  for (int i = 0; i < kCount; i++) {
#ifdef FIXED
    kept[n] = random_values[i];
    n += random_values[i] >= 128;
#else
    if (random_values[i] >= 128) kept[n++] = random_values[i];  // PROBLEM mispredicted
#endif
  }
  return n;
}

APART int keep_odd(void) {
  int n = 0;
  for (int i = 0; i < kCount; i++) {
    if (alternating[i]) kept[n++] = alternating[i];  // DECOY
  }
  return n;
}

int main(void) {
  for (int i = 0; i < kCount; i++) random_values[i] = next_random(), alternating[i] = i & 1;
  for (int round = 0; round < 300; round++) sink = keep_large() + keep_odd() + keep_odd() + keep_odd();
}
