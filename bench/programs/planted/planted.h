// What the programs of bench/findings share. Each has a line that is marked PROBLEM with the kind of finding that it
// should get, and one marked DECOY, which looks alike and costs little. With -DFIXED, the advice has been followed.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define APART __attribute__((noinline))
// Keeps an `if` from becoming a conditional move.
#define KEEP_JUMP() __asm__ volatile("")

static volatile uint64_t sink;

static inline uint32_t next_random(void) {
  static uint64_t state = 88172645463325252U;
  state ^= state << 13;
  state ^= state >> 7;
  state ^= state << 17;
  return (uint32_t)(state >> 32);
}
