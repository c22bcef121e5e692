// Runs `spin` from a copy of its code. Usage: moved_text HOW MILLISECONDS [altered]
//
//   over       anonymous memory is mapped over the code, and filled
//   writable   the same, but the memory stays writable
//   remap      a copy is made elsewhere, and moved over the code
//   memfd      a file in memory is mapped over the code
//   hugetlb    the same with real huge pages, which the system must have in reserve
//   elsewhere  the copy runs at another address
//   piece      only the function is copied, to another place in a page
//
// With `altered`, the copy differs from the file in one constant. With `rewritten`, it does so after half of the time.
// The file `moved` appears once the copy is in place.
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { kHugePage = 2 << 20, kFunctionBytes = 256, kMultiplier = 0x5bd1e995 };
typedef unsigned Function(unsigned);

// It refers to nothing outside itself, so it runs anywhere.
__attribute__((section("hot"), aligned(kHugePage), noinline)) unsigned spin(unsigned x) {
  for (int i = 0; i < 500000; ++i) {
    x = x * kMultiplier + 11;
    if (x >> 30 == 0) {
      __asm__ volatile("" : "+r"(x));
      x ^= x >> 7;
    }
  }
  return x;
}
__asm__(".pushsection hot, \"ax\"\n.balign 2097152\n.popsection");

static void require(int condition) {
  if (!condition) abort();
}

static char* map(void* at, int rights, int flags, int file) {
  char* memory = mmap(at, kHugePage, rights, flags | (at ? MAP_FIXED : 0) | (file < 0 ? MAP_ANONYMOUS : 0), file, 0);
  require(memory != MAP_FAILED);
  return memory;
}

static void alter(char* code) {
  static volatile const uint32_t kInverted = ~kMultiplier;
  const uint32_t constant = ~kInverted;
  char* found = memmem(code, kFunctionBytes, &constant, sizeof constant);
  require(found != NULL);
  found[1] ^= 2;
}

static char* move_code(const char* how, char* code, char* copy) {
  const int run = PROT_READ | PROT_EXEC;
  const int fill = PROT_READ | PROT_WRITE;
  if (strcmp(how, "writable") == 0) return memcpy(map(code, run | fill, MAP_PRIVATE, -1), copy, kHugePage);
  if (strcmp(how, "over") == 0) {
    madvise(map(code, fill, MAP_PRIVATE, -1), kHugePage, MADV_HUGEPAGE);
    require(mprotect(memcpy(code, copy, kHugePage), kHugePage, run) == 0);
    return code;
  }
  if (strcmp(how, "memfd") == 0 || strcmp(how, "hugetlb") == 0) {
    const int file = memfd_create("text", how[0] == 'h' ? MFD_HUGETLB : 0);
    require(ftruncate(file, kHugePage) == 0);
    munmap(memcpy(map(NULL, fill, MAP_SHARED, file), copy, kHugePage), kHugePage);
    return map(code, run, MAP_PRIVATE, file);
  }
  if (strcmp(how, "piece") == 0) {
    char* memory = map(NULL, fill, MAP_PRIVATE, -1);
    memcpy(memory + 1000, copy, kFunctionBytes);
    require(mprotect(memory, kHugePage, run) == 0);
    return memory + 1000;
  }
  require(mprotect(copy, kHugePage, run) == 0);
  if (strcmp(how, "elsewhere") == 0) return copy;
  require(strcmp(how, "remap") == 0 && mremap(copy, kHugePage, kHugePage, MREMAP_MAYMOVE | MREMAP_FIXED, code) == code);
  return code;
}

__attribute__((noinline)) static void drive(Function* function, long milliseconds) {
  volatile unsigned x = 1;
  for (const clock_t end = clock() + milliseconds * (CLOCKS_PER_SEC / 1000); clock() < end;) x = function(x);
}

int main(int argc, char** argv) {
  require(argc >= 3);
  const char* change = argc > 3 ? argv[3] : "";
  char* copy = memcpy(map(NULL, PROT_READ | PROT_WRITE, MAP_PRIVATE, -1), (void*)spin, kHugePage);
  if (strcmp(change, "altered") == 0) alter(copy);
  char* code = move_code(argv[1], (char*)spin, copy);
  close(creat("moved", 0644));
  drive((Function*)code, atol(argv[2]) / 2);
  if (strcmp(change, "rewritten") == 0) alter(code);
  drive((Function*)code, atol(argv[2]) / 2);
  return 0;
}
