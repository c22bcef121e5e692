// For what Unicorn lacks or has wrong. Built for AArch64 with the interpreter, this interprets a call, then makes it,
// and compares the memory that each has written.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../native_interpreter.h"

enum { kBytes = 640, kReturnAddress = 4 };

typedef void (*Function)(void* to, const void* from, size_t size);

static _Alignas(64) unsigned char area[kBytes];
static _Alignas(64) unsigned char stack[4096];

static int read_own(void* context, void* to, U32 size, U64 address) {
  (void)context;
  if (address < 4096) return 0;
  memcpy(to, (const void*)address, size);
  return 1;
}

static void compare(struct ArmInterpreter* interpreter, const char* name, Function function, size_t to, size_t from,
                    size_t size) {
  for (size_t i = 0; i < kBytes; ++i) area[i] = (unsigned char)rand();
  struct Start start = {.ip = (U64)function, .highest_address = 1ULL << 47};
  __asm__("cntb %0" : "=r"(start.vector_bytes));
  const U64 general[32] = {(U64)(area + to), (U64)(area + from), size, [30] = kReturnAddress,
                           (U64)(stack + sizeof stack)};
  begin_arm_trace(interpreter, &start, general);
  const enum TraceEnd end = interpret_arm(interpreter, 10000);
  const U64* lines[kBytes / 64];
  for (size_t i = 0; i < kBytes / 64; ++i) lines[i] = arm_line_of(interpreter, (U64)(area + i * 64));
  function(area + to, area + from, size);
  static const U64 kAllKnown[8];
  int agrees = end == kEndUnreadable && arm_trace_of(interpreter)->last == kReturnAddress;
  for (size_t i = 0; i < kBytes / 64; ++i)
    agrees &= memcmp(lines[i], area + i * 64, 64) == 0 && memcmp(lines[i] + 8, kAllKnown, 64) == 0;
  if (agrees) return;
  fprintf(stderr, "%s of %zu bytes differs; its trace has the end %d\n", name, size, end);
  exit(1);
}

/// As in the memset of glibc 2.41. It also stores the flags.
static void fill(void* to, const void* from, size_t size) {
  __asm__ volatile(
      "dup z0.b, %w1; whilelo p0.b, xzr, %2; mrs x9, nzcv; st1b z0.b, p0, [%0]; ptrue p1.b; st1b z0.b, p1, [%0, #2, "
      "mul vl];"
      "str x9, [%0, #256]"
      :
      : "r"(to), "r"(from), "r"(size)
      : "x9", "v0", "p0", "p1", "cc", "memory");
}

static void update(void* to, const void* from, size_t size) {
  (void)size;
  __asm__ volatile(
      ".irp operation, smax, smin, umax, umin\n"
      "ld\\operation %1, x9, [%0]; add %0, %0, #8; ld\\operation %w1, w9, [%0]; add %0, %0, #8\n"
      "ld\\operation\\()h %w1, w9, [%0]; add %0, %0, #8; ld\\operation\\()b %w1, w9, [%0]; add %0, %0, #8\n"
      ".endr"
      : "+&r"(to)
      : "r"(*(const U64*)from)
      : "x9", "memory");
}

/// Its pointer was signed before the trace began, with the CPU's own key.
static Function signed_fill;
static void call_signed(void* to, const void* from, size_t size) {
  Function function = signed_fill;
  __asm__ volatile("autiza %0" : "+r"(function));
  function(to, from, size);
  *(volatile char*)to = 1;
}

int main(void) {
  struct ArmInterpreter* interpreter = new_arm_interpreter(read_own, NULL);
  signed_fill = fill;
  __asm__ volatile("paciza %0" : "+r"(signed_fill));
  for (size_t size = 0; size < 300; ++size) {
    compare(interpreter, "memmove", (Function)(void*)memmove, rand() % 300, rand() % 300, size);
    compare(interpreter, "fill", fill, rand() % 300, rand() % 300, size % 80);
    compare(interpreter, "update", update, 0, 320, size);
    compare(interpreter, "call_signed", call_signed, 0, 0, size % 80);
  }
  puts("all agree");
  return 0;
}
