// Asks the kernel for its parent's id for each record, and the C library for a string's length.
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

APART void measure_names(void) {
  for (int i = 0; i < 20000; i++) sink = strlen(name + (i & 7));  // DECOY
}

int main(void) {
  for (int round = 0; round < 12000; round++) stamp_records(), measure_names();
}
