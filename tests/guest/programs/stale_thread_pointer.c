// Runs itself again, and fills the memory at its former thread pointer with ones. Then it spins on a thread-local zero.
// Arm's kernel keeps the former pointer until the thread is switched out, which the thread's priority puts off.
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

static _Thread_local volatile int zero;
static volatile int sink;

__attribute__((noinline)) static void never(void) { ++sink; }

__attribute__((noinline)) static void look(void) {
  if (zero) never();
  __asm__ volatile("");
}

int main(int argc, char** argv) {
  if (argc == 1) {
    char address[32];
    snprintf(address, sizeof address, "%p", (void*)&zero);
    if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){.sched_priority = 1}) != 0) return 1;
    usleep(100000);
    return execl(argv[0], argv[0], address, NULL);
  }
  const size_t page = getpagesize();
  void* former = (void*)(strtoull(argv[1], NULL, 16) / page * page);
  if (mmap(former, page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) == former)
    memset(former, 0xff, page);
  while (clock() < CLOCKS_PER_SEC / 2) {
    for (int turn = 0; turn < 1000000; ++turn) look();
  }
  return 0;
}
