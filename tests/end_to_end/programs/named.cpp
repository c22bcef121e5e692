// Functions that go by more than one name, for generated samples to fall in.
#include <cassert>
#include <map>
#include <string>

extern "C" {
static __attribute__((noinline)) long scan_narrow(long x) { return x * 3; }
static __attribute__((noinline)) long scan_wide(long x) { return x * 5; }
volatile int is_wide;
static long (*choose_scan())(long) { return is_wide != 0 ? scan_wide : scan_narrow; }
long scan(long) __attribute__((ifunc("choose_scan")));

static inline __attribute__((always_inline)) long rebate(long x) {
  __asm__ volatile("imul $0x1234, %0, %0" : "+r"(x));
  return x;
}

__attribute__((noinline)) long bill(long x) {
  assert(x != 42);
  __asm__ volatile("imul $0x4321, %0, %0" : "+r"(x));
  return rebate(x);
}
long invoice(long) __attribute__((alias("bill")));
}

template <typename Map>
__attribute__((noinline)) long measure(const Map& map) {
  return static_cast<long>(map.size());
}

int main(int count, char**) { return static_cast<int>(bill(scan(count)) + measure(std::map<std::string, int>())); }
