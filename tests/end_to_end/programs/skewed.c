// Its branches go against what compilers guess. It prints a checksum. It is also the `app.c` of the manual's recipes.
#include <stdio.h>
#include <stdlib.h>

#ifndef MARK
#define MARK 0
#endif
#define OPAQUE __attribute__((noinline))

volatile unsigned sink;
unsigned char marks[10] = {[7] = 1};

OPAQUE void often(unsigned x) { sink += x; }
OPAQUE void seldom(unsigned x) { sink ^= x; }
OPAQUE void never(unsigned x) { printf("%u\n", x); }

void usual_handler(unsigned x) { sink -= x; }
// The linker lists this name first.
void alias(unsigned x) __attribute__((alias("usual_handler")));
OPAQUE void other_handler(unsigned x) { sink |= x; }
void (*handlers[4])(unsigned) = {usual_handler, usual_handler, other_handler, usual_handler};

static inline void choose(unsigned x) {
  if (marks[x % 10] == MARK) {
    often(x);
  } else {
    seldom(x);
  }
}

OPAQUE void step(unsigned x) {
  choose(x);
  handlers[x % 4](x);
  if (marks[3] != 0) {
    never(x);
  }
  sink += 1;
}

int main(int argc, char** argv) {
  const unsigned steps = (argc > 1 ? atoi(argv[1]) : 600) * 1000000U;
  for (unsigned x = 0; x < steps; ++x) step(x);
  printf("%u\n", sink);
}
