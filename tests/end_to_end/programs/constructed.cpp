// The branches in an inlined constructor and destructor go against what compilers guess.
#include <cstdio>

#ifdef EARLY
#define INLINED __attribute__((always_inline))
#else
#define INLINED
#endif
#define OPAQUE extern "C" __attribute__((noipa))

volatile unsigned sink;
unsigned char marks[10] = {0, 0, 0, 0, 0, 0, 0, 1};

OPAQUE void often(unsigned x) { sink = sink + x; }
OPAQUE void seldom(unsigned x) { sink = sink ^ x; }
OPAQUE void often_at_end(unsigned x) { sink = sink - x; }
OPAQUE void seldom_at_end(unsigned x) { sink = sink | x; }

template <typename Number>
struct Guard {
  INLINED explicit Guard(Number number) : x(number) {
    if (marks[x % 10] == 0) {
      often(x);
    } else {
      seldom(x);
    }
  }
  INLINED ~Guard() {
    if (marks[(x + 3) % 10] == 0) {
      often_at_end(x);
    } else {
      seldom_at_end(x);
    }
  }
  Number x;
};

OPAQUE void step(unsigned x) {
  const Guard<unsigned> guard(x);
  sink = sink + 1;
}

int main() {
  for (unsigned x = 0; x < 80'000'000; ++x) step(x);
  std::printf("%u\n", sink);
}
