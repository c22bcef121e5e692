// Compiled as first.c with -DENTRY=first, as second.c with -DENTRY=second, and as main.c. The first two each have a
// static function, whose branch goes the other way with -DMARK=1.
#define OPAQUE __attribute__((noinline))

#ifndef MARK
#define MARK 0
#endif
#ifndef STEP
#define STEP step
#endif

extern unsigned char marks[10];
extern volatile unsigned sink;
void often(unsigned x);
void seldom(unsigned x);

#ifdef ENTRY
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
#else
volatile unsigned sink;
unsigned char marks[10] = {[7] = 1};

void often(unsigned x) { sink += x; }
void seldom(unsigned x) { sink ^= x; }

void first(unsigned steps);
void second(unsigned steps);

int main(void) {
  for (int round = 0; round < 80; ++round) {
    first(1000000);
    second(1000000);
  }
}
#endif
