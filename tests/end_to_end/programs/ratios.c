// Usage: ratios SECONDS. Computes for that much CPU time, with two branches of known odds.
// Each arm multiplies by a number of its own, by which a test finds it in the machine code.
#include <stdint.h>
#include <stdlib.h>
#include <time.h>

#define TWICE(step) step, step
#define STIR(x, mark) TWICE(TWICE(TWICE(TWICE((x) = ((x) ^ (x) >> 7) * (mark)))))

__attribute__((noinline)) uint64_t choose_arms(uint64_t x) {
  for (int i = 0; i < 100000; ++i) {
    if ((x >> 20) % 100 < 20) {
      STIR(x, 0x1a2b3c11);
    } else {
      STIR(x, 0x1a2b3c23);
    }
    if ((x >> 20) % 100 < 70) {
      STIR(x, 0x1a2b3c35);
    } else {
      STIR(x, 0x1a2b3c47);
    }
  }
  return x;
}

int main(int argc, char** argv) {
  const double seconds = argc > 1 ? atof(argv[1]) : 1;
  uint64_t x = 1;
  while (clock() < seconds * CLOCKS_PER_SEC) x = choose_arms(x);
  return x == 0;
}
