template <typename T>
inline __attribute__((always_inline)) T clamped(T value, T limit) {
  if (value > limit) {
    __asm__ volatile("nop");
    return limit;
  }
  return value;
}
