// Functions for generated stacks to pass through; they are never run. -DREBUILT moves them all.
#define STAGE(name, mark)                                  \
  __attribute__((noinline)) long name(long x) {            \
    __asm__ volatile("add $" #mark ", %0; nop" : "+r"(x)); \
    return input ? x : -x;                                 \
  }

volatile int input;

#ifdef REBUILT
STAGE(added, 1)
#endif

#ifdef SPLIT
// One symbol with two unwind entries, like glibc's clone3.
__asm__(
    ".text; .type split, @function\n"
    "split: .cfi_startproc; nop; ret; .cfi_endproc\n"
    "split_tail: .cfi_startproc; nop; ret; .cfi_endproc\n"
    ".size split, . - split");
#endif

STAGE(serve, 2)
STAGE(route, 3)
STAGE(query, 4)
STAGE(render, 5)
STAGE(copy, 6)

// The tests find its code by the multiplication.
static inline __attribute__((always_inline)) long checksum(long x) {
  __asm__ volatile("imul $0x1234, %0, %0" : "+r"(x));
  return x;
}

__attribute__((noinline)) long parse(long x) { return input ? checksum(x + input) + input : x; }

int main(void) { return input; }
