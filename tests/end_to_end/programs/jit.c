// Spends some tenths of a second in code that it has written into memory.
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

int main(void) {
  static const uint8_t kCountDown[] = {0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3};  // again: dec rdi; jnz again; ret
  void* page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED) return 1;
  memcpy(page, kCountDown, sizeof kCountDown);
  if (mprotect(page, 4096, PROT_READ | PROT_EXEC) != 0) return 1;
  while (clock() < CLOCKS_PER_SEC / 2) ((void (*)(uint64_t))page)(10000000);
  return 0;
}
