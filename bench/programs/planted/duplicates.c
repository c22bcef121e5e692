// One caller gives a linear search a long array. Another calls it far more often, with a short one.
#include "planted.h"

enum { kLong = 4000 };
int seen[kLong];

__attribute__((noipa)) int contains(const int* items, int count, int wanted) {
  for (int i = 0; i < count; i++) {
    if (items[i] == wanted) return 1;
  }
  return 0;
}

APART int is_duplicate(int id) {
#ifdef FIXED
  return id < kLong && seen[id] == id;
#else
  return 2 * contains(seen, kLong, id);  // PROBLEM dear_caller
#endif
}

APART int is_reserved(int id) {
  return 2 * contains(seen, 4, id);  // DECOY
}

int main(void) {
  for (int i = 0; i < kLong; i++) seen[i] = i;
  for (int i = 0; i < 200000000; i++) sink += i % 200 == 0 ? is_duplicate(i) : is_reserved(i);
}
