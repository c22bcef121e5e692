// Switches whose values do not start at 0. Each case stores its own value plus 0x77770000, by which a test knows it.
// The assembly keeps a compiler from replacing the jump by a table of values.
volatile int sink;

#define CASE(value)                      \
  case value:                            \
    sink = 0x77770000 + (value);         \
    __asm__ volatile("" : : "i"(value)); \
    break;
#define SIX_FROM(first) CASE(first) CASE(first + 1) CASE(first + 2) CASE(first + 4) CASE(first + 5) CASE(first + 6)

__attribute__((noinline)) void from_zero(unsigned value) {
  switch (value) { SIX_FROM(0) }
}

__attribute__((noinline)) void negative(int value) {
  switch (value) { SIX_FROM(-20) }
}

__attribute__((noinline)) void large(long value) {
  switch (value) { SIX_FROM(1000) }
}

__attribute__((noinline)) void high_bytes(const unsigned char* text) {
  for (; *text; ++text) {
    switch (*text) { SIX_FROM(200) }
  }
}

__attribute__((noinline)) void letters(const char* text) {
  for (; *text; ++text) {
    switch (*text) { SIX_FROM('a') }
  }
}

__attribute__((noinline)) void around_zero(const signed char* text) {
  for (; *text != 9; ++text) {
    switch (*text) { SIX_FROM(-2) }
  }
}

int main(void) { return 0; }
