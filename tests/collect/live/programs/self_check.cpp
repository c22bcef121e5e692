// Throws, switches stacks, takes signals, sleeps and forks, in rounds, until its standard input ends. Each round must
// give the sum that the first gave. Writes a byte once it has started, and the sum at the end.
#include <poll.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

namespace {

volatile unsigned long sum;
ucontext_t caller, callee;
char stack[1 << 16];

void mix(unsigned long value) {
  for (int turn = 0; turn < 100000; ++turn) sum = sum * 6364136223846793005UL + value;
}

unsigned long one_round() {
  sum = 0;
  try {
    throw 1;
  } catch (int value) {
    mix(value);
  }

  getcontext(&callee);
  callee.uc_stack = {stack, 0, sizeof stack};
  callee.uc_link = &caller;
  makecontext(&callee, [] { mix(2); }, 0);
  swapcontext(&caller, &callee);

  std::raise(SIGUSR1);
  mix(usleep(100));  // which a stray signal would cut short

  const pid_t child = fork();
  if (child == 0) {
    mix(3);
    _exit(static_cast<int>(sum >> 57));
  }
  int status = -1;
  waitpid(child, &status, 0);
  mix(status);
  return sum;
}

}  // namespace

int main() {
  std::signal(SIGUSR1, [](int number) { mix(number); });
  const unsigned long first = one_round();
  if (write(1, "\n", 1) != 1) return 1;
  pollfd input{0, POLLIN, 0};
  do {
    if (one_round() != first) return 1;
  } while (poll(&input, 1, 0) == 0);
  std::printf("%lx\n", first);
  return 7;
}
