// Compiled twice, as first.c with -DENTRY=first and as second.c with -DENTRY=second -DMAIN. Each has a static `step`,
// whose branch goes the other way in second.c. With -DFOLD the two are identical, and only second.c's ever runs.
#define OPAQUE __attribute__((noinline))

#if defined(MAIN) && !defined(FOLD)
#define MARK 1
#else
#define MARK 0
#endif

#ifndef STEP
#define STEP step
#endif

extern unsigned char marks[10];
extern volatile unsigned sink;
void often(unsigned x);
void seldom(unsigned x);

OPAQUE static void STEP(unsigned x) {
  if (marks[x % 10] == MARK) {
    often(x);
  } else {
    seldom(x);
  }
  sink += 1;
}

void ENTRY(unsigned steps) {
  for (unsigned x = 0; x < steps; ++x) STEP(x);
}

#ifdef MAIN
volatile unsigned sink;
unsigned char marks[10] = {[7] = 1};

OPAQUE void often(unsigned x) { sink += x; }
OPAQUE void seldom(unsigned x) { sink ^= x; }

void first(unsigned steps);

int main(void) {
  for (int round = 0; round < 100; ++round) {
    first(MARK * 1000000);
    second(1000000);
  }
}
#endif
