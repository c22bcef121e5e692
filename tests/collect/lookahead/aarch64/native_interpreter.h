#pragma once

// A C interface to the natively compiled interpreter, whose headers C++ cannot include.

#include "collect/lookahead/aarch64/interpreter/processor.h"
#include "collect/lookahead/trace.h"

#ifdef __cplusplus
extern "C" {
#endif

// NOLINTBEGIN(modernize-*)
struct ArmRegisters {
  U64 ip;
  U64 flags;        // in bits 31 to 28
  U64 general[32];  // the last is the stack pointer
  U64 vectors[32][2];
};

/// Returns whether it could read all of it.
typedef int (*ReadMemory)(void* context, void* to, U32 size, U64 address);
// NOLINTEND(modernize-*)

struct ArmInterpreter;

/// Release it with `free`.
struct ArmInterpreter* new_arm_interpreter(ReadMemory read, void* context);
/// Starts a trace as the BPF program does: with the vector registers unknown.
void begin_arm_trace(struct ArmInterpreter* self, const struct Start* start, const U64* general);
/// Takes up to `steps` steps, and returns kGoingOn if the trace has not ended.
enum TraceEnd interpret_arm(struct ArmInterpreter* self, U32 steps);
const struct TraceHeader* arm_trace_of(const struct ArmInterpreter* self);
const struct TraceBranch* arm_branches_of(const struct ArmInterpreter* self);
/// The cycles of dependency chains since the trace began.
U64 arm_chained_cycles_of(const struct ArmInterpreter* self);

/// A set bit of `unknown` marks that bit of `values`.
void get_arm_registers(struct ArmInterpreter* self, struct ArmRegisters* values, struct ArmRegisters* unknown);
void set_arm_registers(struct ArmInterpreter* self, const struct ArmRegisters* values,
                       const struct ArmRegisters* unknown);
/// The trace's copy of a line of memory: eight words, then their unknown bits. Null if it cannot have one.
U64* arm_line_of(struct ArmInterpreter* self, U64 address);

#ifdef __cplusplus
}
#endif
