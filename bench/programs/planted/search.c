// Searches a sorted table for random keys, and for one key again and again.
#include "planted.h"

enum { kCount = 1024 };
unsigned table[kCount];

APART int find_any(unsigned key) {
  int low = 0;
  for (int half = kCount / 2; half > 0; half /= 2) {
#ifdef FIXED
    low += half & -(table[low + half] <= key);
#else
    if (table[low + half] <= key) {  // PROBLEM mispredicted
      low += half;
      KEEP_JUMP();
    }
#endif
  }
  return low;
}

APART int find_usual(unsigned key) {
  int low = 0;
  for (int half = kCount / 2; half > 0; half /= 2) {
    if (table[low + half] <= key) {  // DECOY
      low += half;
      KEEP_JUMP();
    }
  }
  return low;
}

int main(void) {
  for (int i = 0; i < kCount; i++) table[i] = i << 22;
  for (int i = 0; i < 30000000; i++) sink = find_any(next_random()) + find_usual((341 << 22) + (sink & 1));
}
