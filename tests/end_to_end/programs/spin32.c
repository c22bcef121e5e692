// Computes for a second or so. It needs no library, so it can be built with -m32 where none is installed.
void _start(void) {
  const unsigned long long end = __builtin_ia32_rdtsc() + 3000000000;
  while (__builtin_ia32_rdtsc() < end) {
    for (volatile int turn = 0; turn < 100000; ++turn) {
    }
  }
  __asm__ volatile("int $0x80" : : "a"(1), "b"(0));  // exit(0)
}
