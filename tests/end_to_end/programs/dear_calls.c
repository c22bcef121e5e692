// Three quarters of the time is in few but dear calls of `contains`, and a quarter in many cheap ones. No call is a
// jump, and `descend` is on every stack four times.
#include <stdlib.h>
#include <time.h>

#define APART __attribute__((noipa))

static int items[15000];
static volatile long sink;

static inline __attribute__((always_inline)) int is_at(int index, int wanted) {
  int item = items[index];
  __asm__ volatile(".rept 8; imul %0, %0; .endr" : "+r"(item));
  return item == wanted;
}

APART int contains(int count, int wanted) {
  for (int i = 0; i < count; ++i) {
    if (is_at(i, wanted)) return 1;
  }
  return 0;
}

APART void dear(void) {
  for (int i = 0; i < 50; ++i) sink += contains(15000, -1);
}

APART void cheap(void) {
  for (int i = 0; i < 50000; ++i) sink += contains(4, -1);
}

static inline __attribute__((always_inline)) void repeat(void (*work)(void), long milliseconds) {
  const clock_t end = clock() + (milliseconds * CLOCKS_PER_SEC / 1000);
  while (clock() < end) work();
}

APART void descend(int depth, long milliseconds) {
  if (depth > 0) {
    descend(depth - 1, milliseconds);
  } else {
    repeat(dear, milliseconds * 3 / 4);
    repeat(cheap, milliseconds / 4);
  }
  ++sink;
}

int main(int count, char** words) {
  descend(3, count > 1 ? atol(words[1]) : 800);
  return 0;
}
