// Walks a large list whose nodes are scattered, and a small one.
#include "planted.h"

struct Node {
  struct Node* next;
  long values[7];
};

static struct Node* linked(int count, int scatters) {
  struct Node* nodes = calloc(count, sizeof *nodes);
  for (int i = 0; i < count; i++)
    nodes[i].next = &nodes[scatters ? (i * 1664525U + 1013904223U) % count : (i + 1U) % count];
  return nodes;
}

APART struct Node* walk_large(struct Node* node) {
  for (int i = 0; i < 100000; i++) node = node->next;  // PROBLEM memory_wait
  return node;
}

APART struct Node* walk_small(struct Node* node) {
  for (int i = 0; i < 2000000; i++) node = node->next;  // DECOY
  return node;
}

int main(void) {
#ifdef FIXED
  struct Node* large = linked(1 << 21, 0);
#else
  struct Node* large = linked(1 << 21, 1);
#endif
  struct Node* small = linked(64, 1);
  for (int round = 0; round < 100; round++) large = walk_large(large), small = walk_small(small);
  sink = large - small;
}
