#pragma once

// A C interface to the natively compiled interpreter, whose headers C++ cannot include.

#include "collect/lookahead/trace.h"
#include "collect/lookahead/x86_64/interpreter/forms.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
  kCarryFlag = 1 << 0,
  kParityFlag = 1 << 2,
  kZeroFlag = 1 << 6,
  kSignFlag = 1 << 7,
  kDirectionFlag = 1 << 10,
  kOverflowFlag = 1 << 11,
  kConditionFlags = kCarryFlag | kParityFlag | kZeroFlag | kSignFlag | kOverflowFlag,
};

// NOLINTBEGIN(modernize-*)
struct Registers {
  U64 ip;
  U64 rflags;
  U64 fs_base;
  U64 cycle_counter;  // zero if unknown
  U64 general[16];
  U64 masks[8];
  U64 vectors[32][8];
};

/// The registers as the interpreter computed them.
struct Prediction {
  struct Registers values;
  struct Registers unknown;  // a set bit marks that bit of `values`
};

/// Returns whether it could read all of it.
typedef int (*ReadMemory)(void* context, void* to, U32 size, U64 address);
// NOLINTEND(modernize-*)

struct Interpreter;

/// Release it with `free`.
struct Interpreter* new_interpreter(ReadMemory read, void* context);
/// Starts a trace as the BPF program does: with the vector and mask registers unknown.
void begin_interpreting(struct Interpreter* self, const struct Registers* start);
enum TraceEnd interpret_step(struct Interpreter* self);
const struct TraceHeader* trace_of(const struct Interpreter* self);
/// Makes the first read of each line of data take this much longer.
void set_line_wait(struct Interpreter* self, U64 cycles);
/// The cycles of dependency chains since the trace began.
U64 chained_cycles_of(const struct Interpreter* self);
const struct TraceBranch* branches_of(const struct Interpreter* self);

void get_prediction(struct Interpreter* self, struct Prediction* prediction);
/// Sets the condition flags, and the general, mask and vector registers.
void set_prediction(struct Interpreter* self, const struct Prediction* prediction);
/// The trace's copy of a line of memory: eight words, then their unknown bits. Null if it cannot have one.
U64* line_of(struct Interpreter* self, U64 address);

const struct Form* form_at(int row, int opcode, int selector);
/// One lane's result; all ones if there is none.
U64 compute_floats(enum FloatVariant variant, U8 size, U64 immediate, U64 left, U64 right);
/// left * right + addend, likewise.
U64 compute_fused(U8 size, U64 left, U64 right, U64 addend);

#ifdef __cplusplus
}
#endif
