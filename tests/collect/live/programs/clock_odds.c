// The loop of known_odds.c, which here also reads the clocks in each round. If one seems wrong, it makes a system call.
#include <stdint.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

__asm__(
    ".text\n"
    "marker: .ascii \"odds-marker:\"\n"
    "        .byte top - marker, choice - marker, calling - marker, rest - marker, back - marker, leaf - marker\n"
    "rounds: push %rbx\n"
    "        mov %edi, %ebx\n"
    "top:    test $3, %bl\n"
    "choice: jnz rest\n"
    "calling: call leaf\n"
    "rest:   nop\n"
    "        call read_clocks\n"
    "        dec %ebx\n"
    "back:   jnz top\n"
    "        pop %rbx\n"
    "        ret\n"
    "leaf:   ret\n");

void rounds(int count);

static void expect_step(uint64_t* last, uint64_t now, uint64_t least, uint64_t most) {
  if (now - *last < least || now - *last > most) getppid();
  *last = now;
}

void read_clocks(void) {  // NOLINT(misc-use-internal-linkage): the loop calls it
  static uint64_t last[4];
  struct timespec fine;
  struct timeval coarse;
  clock_gettime(CLOCK_MONOTONIC, &fine);
  expect_step(&last[0], fine.tv_sec * 1000000000ULL + fine.tv_nsec, 0, 500000);
  gettimeofday(&coarse, NULL);
  expect_step(&last[1], coarse.tv_sec * 1000000ULL + coarse.tv_usec, 0, 500);
  expect_step(&last[2], time(NULL), 0, 1);
  expect_step(&last[3], __builtin_ia32_rdtsc(), 1, 2000000);
}

int main(void) { rounds(10000000); }
