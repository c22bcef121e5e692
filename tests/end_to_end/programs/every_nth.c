// Usage: every_nth N. Takes a branch in one round of N, and then a case of a switch.
#include <stdlib.h>

volatile unsigned sink;

__attribute__((noinline)) static void rare(unsigned round) { sink = round; }

#define CASE(n)                      \
  case n:                            \
    sink = sink * (2 * (n) + 3) + n; \
    break;
#define FOUR(n) CASE(n) CASE(n + 1) CASE(n + 2) CASE(n + 3)

__attribute__((noinline)) void rounds(unsigned period) {
  for (unsigned round = 0; round < 4000; ++round) {
    if (round % period == 0) rare(round);
    switch (round % 17) { FOUR(0) FOUR(4) FOUR(8) FOUR(12) }
  }
}

int main(int argc, char** argv) {
  rounds(argc > 1 ? atoi(argv[1]) : 4);
  return 0;
}
