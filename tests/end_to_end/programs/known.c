// A program whose profile is known, however it is built. known.rs and known.go are the same in Rust and Go.
// Each arm and case multiplies by a number of its own, by which a test finds it in the machine code and in the source.
#include <stdint.h>
#include <stdlib.h>

#define KEEP __attribute__((noinline, used))
#define MARK(number) __asm__ volatile("imul %1, %0, %0" : "+r"(x) : "i"(number))

// Under this name the compiler cannot tell that `exit` never returns.
void leave(int status) __asm__("exit");

unsigned seed;

KEEP uint64_t choose(uint64_t x, uint64_t round) {
  if (round % 4 == 0) {
    MARK(0x1a2b3c11);
    x += rand_r(&seed);
  } else {
    MARK(0x1a2b3c21);
  }
  if (round == 0x7fffffff) {
    MARK(0x1a2b3c31);
    leave((int)x);
  }
  return x + 1;
}

KEEP uint64_t dispatch(uint64_t x, uint64_t choice) {
  // clang-format off
  switch (choice) {
    case 0: MARK(0x1a2b3c41); break;
    case 1: MARK(0x1a2b3c43); break;
    case 2: MARK(0x1a2b3c45); break;
    case 3: MARK(0x1a2b3c47); break;
    case 4: MARK(0x1a2b3c49); break;
    case 5: MARK(0x1a2b3c4b); break;
    case 6: MARK(0x1a2b3c4d); break;
    case 7: MARK(0x1a2b3c4f); break;
  }
  // clang-format on
  return x + 1;
}

int main(int count, char** arguments) {
  const uint64_t rounds = strtoull(arguments[count - 1], NULL, 10);
  uint64_t x = 1;
  // The last case never runs, so only the jump table can show it.
  for (uint64_t round = 0; round < rounds; ++round) x = dispatch(choose(x, round), round % (count + 5));
  return x == 0;
}
