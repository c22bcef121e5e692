#include "native_interpreter.h"

#include <stdlib.h>

#include "collect/lookahead/aarch64/interpreter/step.h"

struct ArmInterpreter {
  struct Machine machine;
  ReadMemory read;
  void* context;
};

static struct ArmInterpreter* running;

static long read_target(void* to, U32 size, U64 address) { return !running->read(running->context, to, size, address); }

struct ArmInterpreter* new_arm_interpreter(ReadMemory read, void* context) {
  static const struct ArmInterpreter kBlank;
  struct ArmInterpreter* self = aligned_alloc(kLineSize, sizeof *self);
  *self = kBlank;
  self->read = read;
  self->context = context;
  return self;
}

void begin_arm_trace(struct ArmInterpreter* self, const struct Start* start, const U64* general) {
  self->machine.trace = (struct TraceHeader){0};
  begin_trace(&self->machine, *start);
  for (U64 number = 0; number < 32; ++number)
    put_word(&self->machine, place_of_register(number), known(general[number]));
}

enum TraceEnd interpret_arm(struct ArmInterpreter* self, U32 steps) {
  running = self;
  for (U32 done = 0; done < steps; ++done) {
    const U64 end = step(&self->machine);
    if (end != kGoingOn) return (enum TraceEnd)end;
    ++self->machine.trace.steps;
  }
  return kGoingOn;
}

const struct TraceHeader* arm_trace_of(const struct ArmInterpreter* self) { return &self->machine.trace; }
const struct TraceBranch* arm_branches_of(const struct ArmInterpreter* self) { return self->machine.branches; }
U64 arm_chained_cycles_of(const struct ArmInterpreter* self) {
  return self->machine.last_cycle - self->machine.earliest;
}

static void get(struct Machine* m, U64 place, U64* bits, U64* unknown) {
  *bits = value_at(m, place).bits;
  *unknown = value_at(m, place).unknown;
}

void get_arm_registers(struct ArmInterpreter* self, struct ArmRegisters* values, struct ArmRegisters* unknown) {
  struct Machine* m = &self->machine;
  values->ip = m->ip;
  unknown->ip = 0;
  values->flags = m->flags << kFlagsShift;
  unknown->flags = m->unknown_flags << kFlagsShift;
  for (U64 n = 0; n < 32; ++n) {
    get(m, place_of_register(n), &values->general[n], &unknown->general[n]);
    for (U64 half = 0; half < 2; ++half)
      get(m, place_of_vector(n) + half * 8, &values->vectors[n][half], &unknown->vectors[n][half]);
  }
}

void set_arm_registers(struct ArmInterpreter* self, const struct ArmRegisters* values,
                       const struct ArmRegisters* unknown) {
  struct Machine* m = &self->machine;
  m->flags = values->flags >> kFlagsShift;
  m->unknown_flags = unknown->flags >> kFlagsShift;
  for (U64 n = 0; n < 32; ++n) {
    put_word(m, place_of_register(n), (struct Value){values->general[n], unknown->general[n]});
    for (U64 half = 0; half < 2; ++half) {
      put_word(m, place_of_vector(n) + half * 8, (struct Value){values->vectors[n][half], unknown->vectors[n][half]});
    }
  }
}

U64* arm_line_of(struct ArmInterpreter* self, U64 address) {
  running = self;
  const U64 place = open_line(&self->machine, address, kAccessRead);
  return is_place(place) ? (U64*)word_at(&self->machine, place) : NULL;
}
