// Usage: stress KIND STOP_FILE
//
// Repeats one kind of work until the file exists. Each round must give the sum that the first gave, which is printed.
#define _GNU_SOURCE
#include <err.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum { kPage = 4096, kThreads = 32, kChildren = 16 };
typedef unsigned long Sum;

static Sum mix(Sum sum, int turns) {
  while (turns-- > 0) sum = sum * 6364136223846793005UL + (sum >> 63 ? 1 : 3);
  return sum;
}

static Sum shared;

static void* add_to_shared(void* seed) {
  for (int turn = 0; turn < 500; ++turn) __atomic_fetch_add(&shared, mix((Sum)seed + turn, 100), __ATOMIC_RELAXED);
  return NULL;
}

static Sum threads(void) {
  pthread_t started[kThreads];
  shared = 0;
  for (long n = 0; n < kThreads; ++n) {
    if (pthread_create(&started[n], NULL, add_to_shared, (void*)n)) errx(1, "no thread");
  }
  for (int n = 0; n < kThreads; ++n) pthread_join(started[n], NULL);
  return shared;
}

static void on_alarm(int number) { shared = mix(number, 2000); }
static void on_raise(int number) { mix(number, 100); }

static Sum signals(void) {
  static char stack[1 << 16];
  sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
  sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm, .sa_flags = SA_ONSTACK | SA_RESTART}, NULL);
  signal(SIGUSR1, on_raise);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 2000}, {0, 2000}}, NULL);
  Sum sum = 0;
  for (int turn = 0; turn < 200; ++turn) sum = mix(sum + raise(SIGUSR1), 5000);
  return sum;
}

static Sum forks(void) {
  for (int n = 0; n < kChildren; ++n) {
    if (fork() != 0) continue;
    const Sum own = mix(n, 100000);
    if (n % 4 == 0) execl("/bin/true", "true", NULL);
    if (n % 4 == 1) raise(SIGKILL);
    _exit((int)(own >> 57));
  }
  Sum sum = 0;
  for (int status; wait(&status) > 0;) sum += status;
  return sum;
}

#ifdef __aarch64__
static const unsigned kEndlessLoop[] = {0x11000400, 0x17ffffff};  // add w0, w0, #1; b back
// It sums a counter that it steps on, and that lies in its own page. Code that changes itself would need barriers.
static const unsigned kRewriter[] = {0x52800001, 0x10000122, 0xb9400043, 0x11000463, 0xb9000043, 0x0b030021,
                                     0x71000400, 0x54ffff61, 0x2a0103e0, 0xd65f03c0, 0};
enum { kSwitchedByte = 41 };
#else
static const char kEndlessLoop[] = "\xff\xc0\xeb\xfc";  // inc eax; jmp back
// xor eax, eax; top: inc byte [the immediate below]; add eax, 0; dec edi; jnz top; ret
static const char kRewriter[] = "\x31\xc0\xfe\x05\x02\0\0\0\x83\xc0\0\xff\xcf\x75\xf3\xc3";
enum { kSwitchedByte = 9 };  // makes it add, or subtract
#endif

static unsigned char* map_code(const void* code, size_t size) {
  void* page = mmap(NULL, kPage, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED) err(1, "mmap");
  memcpy(page, code, size);
  __builtin___clear_cache(page, (char*)page + size);
  return page;
}

static _Thread_local sigjmp_buf after_fault;
static void on_fault(int number) { siglongjmp(after_fault, number); }

static void* run_until_fault(void* code) {
  const long number = sigsetjmp(after_fault, 1);
  if (number == 0) ((void (*)(void))code)();
  return (void*)number;
}

// Code is taken from under a thread that runs it, and then is called again.
static Sum unmapped(void) {
  signal(SIGSEGV, on_fault);
  Sum sum = 0;
  for (int turn = 0; turn < 10; ++turn) {
    unsigned char* code = map_code(kEndlessLoop, sizeof kEndlessLoop);
    pthread_t runner;
    pthread_create(&runner, NULL, run_until_fault, code);
    usleep(3000);
    // In one step, so that nothing else can be mapped there meanwhile.
    mmap(code, kPage, PROT_NONE, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    void* number;
    pthread_join(runner, &number);
    munmap(code, kPage);
    sum += (Sum)number + (Sum)run_until_fault(code);
  }
  return sum;
}

static Sum rewriting(void) {
  unsigned char* code = map_code(kRewriter, sizeof kRewriter);
  Sum sum = 0;
  for (int turn = 0; turn < 20; ++turn) {
    code[kSwitchedByte] = turn % 2 ? 0xc0 : 0xe8;
    sum = mix(sum + ((unsigned (*)(int))code)(100), 1000);
  }
  munmap(code, kPage);
  return sum;
}

int main(int argc, char** argv) {
  static const struct {
    const char* name;
    Sum (*round)(void);
  } kinds[] = {
      {"threads", threads}, {"signals", signals}, {"forks", forks}, {"unmapped", unmapped}, {"rewriting", rewriting}};
  for (size_t n = 0; argc == 3 && n < sizeof kinds / sizeof *kinds; ++n) {
    if (strcmp(argv[1], kinds[n].name) != 0) continue;
    const Sum first = kinds[n].round();
    while (access(argv[2], F_OK) != 0) {
      if (kinds[n].round() != first) errx(1, "%s: a round gave another sum", argv[1]);
    }
    return printf("%s %lx\n", argv[1], first) < 0;
  }
  errx(2, "usage: stress KIND STOP_FILE");
}
