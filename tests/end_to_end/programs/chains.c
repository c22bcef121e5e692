// Usage: chains SECONDS. Two functions follow equally many pointers, nearly all in the nearest cache and TLB. One's lie
// in a single page, and the other's in a page each. The pages change from call to call, so the kernel finds them cold.
#include <stdlib.h>
#include <time.h>

enum { kLinks = 40, kChains = 256, kLaps = 2000, kLine = 64 / sizeof(void*), kPage = 4096 / sizeof(void*) };

static void** chain(size_t stride) {
  void** links = malloc(kLinks * stride * sizeof(void*));
  for (size_t i = 0; i < kLinks; ++i) links[i * stride] = &links[(i + 1) % kLinks * stride];
  return links;
}

// Each lap ends a trace, with a jump that hangs on a vector register. So a trace reads no link twice.
static inline __attribute__((always_inline)) void follow(void** link) {
  for (int lap = 0; lap < kLaps; ++lap) {
    __asm__ volatile(".rept %c1; mov (%0), %0; .endr" : "+r"(link) : "i"(kLinks) : "memory");
    __asm__ volatile("movq %%xmm15, %%rax; test %%rax, %%rax; jz 1f; nop; 1:" : : : "rax", "cc");
  }
}

__attribute__((noipa)) void follow_near(void** link) { follow(link); }
__attribute__((noipa)) void follow_far(void** link) { follow(link); }

int main(int argc, char** argv) {
  const double seconds = argc > 1 ? atof(argv[1]) : 1;
  static void** far[kChains];
  void** near = chain(kLine);
  for (int i = 0; i < kChains; ++i) far[i] = chain(kPage + kLine);
  while (clock() < seconds * CLOCKS_PER_SEC) {
    for (int i = 0; i < kChains; ++i) {
      follow_near(near);
      follow_far(far[i]);
    }
  }
}
