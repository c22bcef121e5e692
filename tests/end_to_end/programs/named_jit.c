// A runtime in miniature. It runs `first` for 0.2 s, then `second` at the same address for 0.6 s, and names them in a
// jitdump in the working folder. Like V8, it keeps the records in a buffer until it exits.
//
// With the argument `map`, it runs only `first`, at a fixed address that a perf map of someone else's making can name.
// A second argument gives the seconds for that.
#include <elf.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#ifdef __aarch64__
enum { kMachine = EM_AARCH64 };
// again: tst w0, #3; b.ne over; add x1, x1, #1; over: subs x0, x0, #1; b.ne again; ret
static const uint32_t kCode[] = {0x7200041f, 0x54000041, 0x91000421, 0xf1000400, 0x54ffff81, 0xd65f03c0};
#else
enum { kMachine = EM_X86_64 };
// again: test dil, 3; jnz over; inc rax; over: dec rdi; jnz again; ret
static const uint8_t kCode[] = {0x40, 0xf6, 0xc7, 0x03, 0x75, 0x03, 0x48, 0xff,
                                0xc0, 0x48, 0xff, 0xcf, 0x75, 0xf2, 0xc3};
#endif

static FILE* open_dump(void) {
  char path[32];
  snprintf(path, sizeof path, "jit-%d.dump", getpid());
  FILE* dump = fopen(path, "w+");
  const uint32_t header[10] = {0x4a695444, 1, sizeof header, kMachine, 0, getpid()};
  fwrite(header, sizeof header, 1, dump);
  mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0);
  return dump;
}

static void announce(FILE* dump, const char* name, const void* code) {
  static uint64_t index;
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  const uint64_t size = 56 + strlen(name) + 1 + sizeof kCode;
  const uint64_t time = now.tv_sec * 1000000000ULL + now.tv_nsec;
  const uint64_t task = (uint64_t)getpid() << 32 | getpid();
  const uint64_t load[7] = {size << 32, time, task, (uintptr_t)code, (uintptr_t)code, sizeof kCode, index++};
  fwrite(load, sizeof load, 1, dump);
  fwrite(name, strlen(name) + 1, 1, dump);
  fwrite(code, sizeof kCode, 1, dump);
}

static void run_until(void* code, double seconds) {
  while (clock() < seconds * CLOCKS_PER_SEC) ((void (*)(uint64_t))code)(1000000);
}

int main(int argc, char** argv) {
  FILE* dump = argc > 1 && strcmp(argv[1], "map") == 0 ? NULL : open_dump();
  void* code =
      mmap((void*)0x10000000, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
  if (code == MAP_FAILED) return 1;
  memcpy(code, kCode, sizeof kCode);
  __builtin___clear_cache(code, (char*)code + sizeof kCode);
  if (dump != NULL) announce(dump, "first", code);
  run_until(code, argc > 2 ? atof(argv[2]) : 0.2);
  if (dump == NULL) return 0;
  usleep(1100000);  // or the branches of the two could not be told apart
  announce(dump, "second", code);
  run_until(code, 0.8);
  return 0;
}
