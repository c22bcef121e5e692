// A function with a loop, a callee and many rare cases, for the explorer to draw.
#include <stdlib.h>

volatile long sink;

__attribute__((noinline)) long weigh(long item) { return item % 7 == 0 ? item / 7 : item + sink; }

__attribute__((noinline)) long renamed(long item) { return item * sink; }

#define RARE(n) \
  if (__builtin_expect(item == (n) * 1001, 0)) sink += (n)

__attribute__((noinline)) long tally(const long* items, long count) {
  long total = renamed(count);
  for (long i = 0; i < count; ++i) {
    const long item = items[i];
    total += weigh(item);
    if (item < 0) abort();  // </script><img src=x onerror="document.title='ran'">
    if (sink) {
      RARE(1);
      RARE(2);
      RARE(3);
      RARE(4);
      RARE(5);
      RARE(6);
      RARE(7);
      RARE(8);
    }
  }
  return total;
}

int main(int argc, char** argv) { return (int)tally((const long*)argv, argc); }
