// Usage: stacked WAY...
// Reaches a loop in each of those ways, and spends 0.15 s of CPU time there.
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <time.h>

#define APART __attribute__((noinline))
// Keeps a call from becoming a jump, which would leave no frame.
#define STAY() __asm__ volatile("")
#define FOR_A_WHILE for (const long end = cpu_ms() + 150; cpu_ms() < end;)

static volatile long sink;

static long cpu_ms(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return (now.tv_sec * 1000) + (now.tv_nsec / 1000000);
}

APART void spin(void) {
  for (int i = 0; i < 500000; ++i) sink = i;
}

APART void work(void) { FOR_A_WHILE spin(); }

APART int compare(const void* a, const void* b) {
  work();
  return *(const int*)a - *(const int*)b;
}

APART void by_callback(void) {
  int numbers[] = {2, 1};
  qsort(numbers, 2, sizeof *numbers, compare);
}

APART void on_signal(int number) {
  work();
  sink = number;
}

APART void by_signal(void) {
  signal(SIGUSR1, on_signal);
  raise(SIGUSR1);
  STAY();
}

APART void* in_thread(void* name) {
  pthread_setname_np(pthread_self(), name);
  work();
  return NULL;
}

APART void by_thread(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, in_thread, "helper;1");
  pthread_join(thread, NULL);
}

APART void by_vdso(void) {
  struct timespec now;
  FOR_A_WHILE for (int i = 0; i < 10000; ++i) clock_gettime(CLOCK_MONOTONIC, &now);
}

APART void by_plt(void) {
  static const char* volatile empty = "";
  FOR_A_WHILE for (int i = 0; i < 100000; ++i) sink = (long)strlen(empty);
}

APART void by_kernel(void) {
  static char bytes[65536];
  FOR_A_WHILE sink = getrandom(bytes, sizeof bytes, 0);
}

// It has no unwind rules, and uses the frame pointer's register as a counter.
void bare_loop(void);
__asm__(
    ".text\n.globl bare_loop\n.type bare_loop, @function\nbare_loop:\n"
    "push %rbp\npush %rbx\nmov $500000, %ebp\n1: dec %ebp\njnz 1b\npop %rbx\npop %rbp\nret\n"
    ".size bare_loop, . - bare_loop\n");

APART void by_assembly(void) { FOR_A_WHILE bare_loop(); }

APART void descend(int depth) {  // NOLINT(misc-no-recursion)
  if (depth == 0) work();
  if (depth > 0) descend(depth - 1);
  STAY();
}

APART void by_recursion(void) {
  descend(600);
  STAY();
}

APART void by_large_frame(void) {
  volatile char room[300000];
  for (size_t i = 0; i < sizeof room; ++i) room[i] = 1;
  work();
  STAY();
}

// The secret comes from the environment, so that it is not in the program's file.
APART void by_secret(void) {
  char secret[256] = {0};
  strncpy(secret, getenv("SECRET"), sizeof secret - 1);
  __asm__ volatile("" : : "r"(secret) : "memory");
  work();
  STAY();
}

int main(int count, char** words) {
  static const struct {
    const char* name;
    void (*run)(void);
  } kWays[] = {{"callback", by_callback},
               {"signal", by_signal},
               {"thread", by_thread},
               {"vdso", by_vdso},
               {"plt", by_plt},
               {"kernel", by_kernel},
               {"assembly", by_assembly},
               {"recursion", by_recursion},
               {"large_frame", by_large_frame},
               {"secret", by_secret}};
  for (int i = 1; i < count; ++i) {
    for (size_t way = 0; way < sizeof kWays / sizeof *kWays; ++way) {
      if (strcmp(words[i], kWays[way].name) == 0) kWays[way].run();
    }
  }
  return 0;
}
