// All of the work is inlined into `main`: three quarters in `scramble`, and a quarter in `stir`.
#include <cstdio>

namespace shop {

inline __attribute__((always_inline)) unsigned long scramble(unsigned long x, long rounds) {
  for (long i = 0; i < rounds; ++i) x = (x ^ (x >> 7)) * 0x1a2b3c11;
  return x;
}

template <int kShift>
inline __attribute__((always_inline)) unsigned long stir(unsigned long x, long rounds) {
  for (long i = 0; i < rounds; ++i) x = (x ^ (x >> kShift)) * 0x1a2b3c23;
  return x;
}

inline __attribute__((always_inline)) unsigned long checkout(unsigned long x) {
  return stir<9>(scramble(x, 30000), 10000);
}

}  // namespace shop

int main(int count, char**) {
  unsigned long x = count;
  for (int i = 0; i < 7000; ++i) x = shop::checkout(x);
  std::printf("%lu\n", x);
}
