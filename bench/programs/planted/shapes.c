// Switches on the kinds of shuffled items, and on kinds that come in turn.
#include "planted.h"

enum { kCount = 1 << 18 };
unsigned char shuffled[kCount], in_turn[kCount];

#define CASE(kind)                      \
  case kind:                            \
    sum += kind * kind + 1;             \
    __asm__ volatile("" : : "i"(kind)); \
    break;
#define CASES CASE(0) CASE(1) CASE(2) CASE(3) CASE(4) CASE(5)

APART long area_of_shuffled(void) {
  long sum = 0;
  for (int i = 0; i < kCount; i++) {
    switch (shuffled[i]) { CASES }  // PROBLEM mispredicted
  }
  return sum;
}

APART long area_in_turn(void) {
  long sum = 0;
  for (int i = 0; i < kCount; i++) {
    switch (in_turn[i]) { CASES }  // DECOY
  }
  return sum;
}

int main(void) {
  for (int i = 0; i < kCount; i++) shuffled[i] = next_random() % 6, in_turn[i] = i % 6;
#ifdef FIXED
  for (int i = 0; i < kCount; i++) shuffled[i] = 6L * i / kCount;
#endif
  for (int round = 0; round < 600; round++) sink = area_of_shuffled() + area_in_turn();
}
