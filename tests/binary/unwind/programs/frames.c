// `outer` calls functions with each kind of frame, and needs nothing of the C library.
#define SEPARATE __attribute__((noipa))

volatile int sink;

SEPARATE int frameless(int x) { return x * 31 + sink; }

SEPARATE int leaf_with_frame(int x) {
  volatile int cells[32];
  cells[x & 31] = x;
  return cells[sink & 31];
}

SEPARATE int variable_frame(int x) {
  volatile int cells[x + 600];
  cells[x] = frameless(x);
  return cells[x];
}

SEPARATE int descend(int depth) {
  if (depth == 0) return variable_frame(sink) + leaf_with_frame(sink);
  return descend(depth - 1) ^ frameless(depth);
}

SEPARATE void outer(void) { sink = frameless(sink) + descend(2); }

int main(void) {
  outer();
  return 0;
}
