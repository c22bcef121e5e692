// Computes in the function WORK for the CPU seconds that its argument gives, and again at each SIGUSR1. Without an
// argument it only waits, as a pod's sandbox does.
#include <signal.h>
#include <stdlib.h>
#include <time.h>

static volatile unsigned sink;

__attribute__((noinline)) void WORK(void) {
  for (unsigned i = 0; i < 1000000; i++) {
    if (i % 10 == 0) sink++;
  }
}

int main(int argc, char** argv) {
  const clock_t burst = argc > 1 ? atoi(argv[1]) * CLOCKS_PER_SEC : 0;
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGUSR1);
  sigaddset(&signals, SIGTERM);
  sigprocmask(SIG_BLOCK, &signals, NULL);
  for (int signal = SIGUSR1; signal == SIGUSR1; sigwait(&signals, &signal)) {
    for (const clock_t end = clock() + burst; clock() < end;) WORK();
  }
  return 0;
}
