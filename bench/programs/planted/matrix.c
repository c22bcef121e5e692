// Sums a large matrix by columns, and by rows.
#include "planted.h"

enum { kSize = 4096 };
int cells[kSize][kSize];

APART long sum_of_columns(void) {
  long sum = 0;
  for (int i = 0; i < kSize; i++) {
    for (int j = 0; j < kSize; j++) {
#ifdef FIXED
      sum += cells[i][j];
#else
      sum += cells[j][i];  // PROBLEM memory_wait
#endif
    }
  }
  return sum;
}

APART long sum_of_rows(void) {
  long sum = 0;
  for (int i = 0; i < kSize; i++) {
    for (int j = 0; j < kSize; j++) sum += cells[i][j];  // DECOY
  }
  return sum;
}

int main(void) {
  memset(cells, 1, sizeof cells);
  for (int round = 0; round < 12; round++) cells[0][0] = round, sink = sum_of_columns() + sum_of_rows();
}
