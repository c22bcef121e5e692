// Spends a second in a leaf function that has no frame, and then another in it under a signal's handler.
#include <signal.h>
#include <time.h>

static volatile unsigned sink;

__attribute__((noinline)) static void leaf(void) {
  for (unsigned turn = 0; turn < 1000000; ++turn) sink = turn;
}

__attribute__((noinline)) static void middle(void) {
  for (const clock_t end = clock() + CLOCKS_PER_SEC; clock() < end;) leaf();
}

static void handler(int number) {
  (void)number;
  middle();
}

__attribute__((noinline)) static void interrupted(void) { raise(SIGUSR1); }

int main(void) {
  signal(SIGUSR1, handler);
  middle();
  interrupted();
  return 0;
}
