// A loop with one jump that goes one way in as many of 100 rounds as its argument says.

#include <stdlib.h>

__attribute__((noinline)) static unsigned choose(unsigned state, unsigned limit) {
  for (int round = 0; round < 100000; ++round) {
    state = (state * 1664525U) + 1013904223U;
    if (state < limit) {
      __asm__ volatile("" : "+r"(state));  // keeps the jump from becoming a conditional move
      state ^= state >> 7;
      state += (unsigned)round;
    }
  }
  return state;
}

int main(int count, char** words) {
  if (count != 2) return 2;
  const unsigned limit = (unsigned)strtoul(words[1], NULL, 10) * (~0U / 100);
  volatile unsigned state = 1;
  for (int call = 0; call < 1500; ++call) state = choose(state, limit);
  return 0;
}
