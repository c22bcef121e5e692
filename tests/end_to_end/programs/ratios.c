// Usage: ratios SECONDS. Computes for that much CPU time, with three branches of known odds.
// Each arm multiplies by a number of its own, by which a test finds it in the machine code.
#include <stdint.h>
#include <stdlib.h>
#include <time.h>

#define TWICE(step) step, step
#define STIR(x, mark) TWICE(TWICE(TWICE(TWICE((x) = ((x) ^ (x) >> 7) * (mark)))))

// Work between the comparison and its jump, so that timer samples catch the flags and with them the outcome.
static inline __attribute__((always_inline)) int slowly_below(uint64_t* x, uint64_t percent) {
#ifdef __aarch64__  // whose samples have no flags
  return (*x >> 20) % 100 < percent;
#else
  int below;
  __asm__("cmp %3, %2; .rept 64; lea 1(%0,%0,2), %0; .endr"
          : "+r"(*x), "=@ccb"(below)
          : "r"((*x >> 20) % 100), "r"(percent));
  return below;
#endif
}

__attribute__((noinline)) uint64_t choose_arms(uint64_t x) {
  for (int i = 0; i < 100000; ++i) {
    if ((x >> 20) % 100 < 20) {
      STIR(x, 0x1a2b3c11);
    } else {
      STIR(x, 0x1a2b3c23);
    }
    if (slowly_below(&x, 15)) {
      STIR(x, 0x1a2b3c35);
    } else {
      STIR(x, 0x1a2b3c47);
    }
    if (slowly_below(&x, 70)) {
      STIR(x, 0x1a2b3c59);
    } else {
      STIR(x, 0x1a2b3c6b);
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
