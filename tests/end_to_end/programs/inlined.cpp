// A loop with two levels of inlining, from two files.
#include "inlined.h"

namespace shop {

inline __attribute__((always_inline)) long price(long item) { return 3 * clamped(item, 1000L); }

__attribute__((noinline)) long total(const long* items, long count) {
  long sum = 0;
  for (long i = 0; i < count; ++i) {
    sum += price(items[i]);
    sum ^= price(sum);
  }
  return sum;
}

}  // namespace shop

int main(int count, char** words) { return static_cast<int>(shop::total(reinterpret_cast<long*>(words), count)); }
