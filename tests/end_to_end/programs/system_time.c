// Computes for so many seconds of CPU time, and then keeps the kernel busy for so many.
#include <stdlib.h>
#include <sys/random.h>
#include <time.h>

static clock_t after(const char* seconds) { return clock() + (clock_t)(atof(seconds) * CLOCKS_PER_SEC); }

__attribute__((noinline)) void compute(void) {
  for (volatile int turn = 0; turn < 500000; ++turn) {
  }
}

int main(int argc, char** argv) {
  static char bytes[1 << 16];
  if (argc != 3) return 2;
  for (const clock_t end = after(argv[1]); clock() < end;) compute();
  for (const clock_t end = after(argv[2]); clock() < end;) {
    if (getrandom(bytes, sizeof bytes, 0) < 0) return 1;
  }
}
