// With -mapxf and -mavx10.2, GCC uses those extensions in all but `plain`.
long other(long value);

long plain(long value) { return value; }

long apx(long a, long b, long c) { return other(other(a) ^ b) - c; }

void avx10(__bf16* restrict sums, const __bf16* restrict terms) {
  for (int i = 0; i < 64; ++i) sums[i] += terms[i];
}

// Only the jump table leads to the new instruction.
long apx_in_case(long x, long choice) {
  // clang-format off
  switch (choice) {
    case 0: __asm__ volatile("inc %0" : "+D"(x)); break;
    case 1: __asm__ volatile("add %%r16, %0" : "+D"(x)); break;
    case 2: __asm__ volatile("dec %0" : "+D"(x)); break;
    case 3: __asm__ volatile("neg %0" : "+D"(x)); break;
    case 4: __asm__ volatile("not %0" : "+D"(x)); break;
    case 5: __asm__ volatile("shl %0" : "+D"(x)); break;
  }
  // clang-format on
  return 0;
}
