// Asks the kernel for its parent's id for each record, and calls a small function of its own far more often.
#include <unistd.h>

#include "planted.h"

char name[32] = "a record of some length";

APART void stamp_records(void) {
#ifdef FIXED
  const int parent = getppid();
  for (int i = 0; i < 1000; i++) sink = i + parent;
#else
  for (int i = 0; i < 1000; i++) sink = i + getppid();  // PROBLEM system_calls
#endif
}

__attribute__((noipa)) int tag_of(const char* text) { return text[0] * 31 + text[1]; }

APART void tag_names(void) {
  for (int i = 0; i < 20000; i++) sink = tag_of(name + (i & 7));  // DECOY
}

int main(void) {
  for (int round = 0; round < 12000; round++) stamp_records(), tag_names();
}
