// Compiled twice, with -DENTRY=first and -DENTRY=second -DMAIN: each has a static `work` with a cold part.
volatile unsigned sink __attribute__((weak));

__attribute__((cold, noipa)) static void complain(unsigned x) { sink -= x; }

__attribute__((noipa)) static void work(unsigned x) {
  if (x % 64 == 0) {
    complain(x);
    complain(x + 1);
  }
  sink += x;
}

void ENTRY(unsigned steps) {
  for (unsigned x = 0; x < steps; ++x) work(x);
}

#ifdef MAIN
void first(unsigned steps);

int main(void) {
  for (int round = 0; round < 1000; ++round) {
    first(60000);
    second(540000);
  }
}
#endif
