#include "native_interpreter.h"

#include <stdlib.h>

#include "collect/lookahead/x86_64/interpreter/operands.h"

static long read_line(struct Machine* m, void* to, U64 address);
#define READ_LINE read_line
#include "collect/lookahead/x86_64/interpreter/step.h"

struct Interpreter {
  struct Machine machine;
  ReadMemory read;
  void* context;
  U64 line_wait;
};

static struct Interpreter* running;

static long read_target(void* to, U32 size, U64 address) { return !running->read(running->context, to, size, address); }

static long read_line(struct Machine* m, void* to, U64 address) {
  m->line_wait = running->line_wait;
  return read_target(to, kLineSize, address);
}

void set_line_wait(struct Interpreter* self, U64 cycles) { self->line_wait = cycles; }

struct Interpreter* new_interpreter(ReadMemory read, void* context) {
  static const struct Interpreter kBlank;
  struct Interpreter* self = aligned_alloc(kLineSize, sizeof *self);
  *self = kBlank;
  self->read = read;
  self->context = context;
  return self;
}

void begin_interpreting(struct Interpreter* self, const struct Registers* start) {
  begin_trace(&self->machine, (struct Start){start->ip, start->rflags, start->fs_base, 0});
  self->machine.cycle_counter = start->cycle_counter;
  for (int number = 0; number < 16; ++number) {
    put_word(&self->machine, PLACE_OF_REGISTER(number), (struct Value){start->general[number], 0});
  }
}

enum TraceEnd interpret_step(struct Interpreter* self) {
  running = self;
  return (enum TraceEnd)step(&self->machine);
}

const struct TraceHeader* trace_of(const struct Interpreter* self) { return &self->machine.trace; }
U64 chained_cycles_of(const struct Interpreter* self) { return self->machine.last_cycle - self->machine.earliest; }
const struct TraceBranch* branches_of(const struct Interpreter* self) { return self->machine.branches; }

static U64 moved(U64 flags, U64 from, U64 to) { return flags & from ? to : 0; }

static U64 as_rflags(U64 flags) {
  return moved(flags, kCarry, kCarryFlag) | moved(flags, kZero, kZeroFlag) | moved(flags, kSign, kSignFlag) |
         moved(flags, kOverflow, kOverflowFlag);
}

static U64 from_rflags(U64 rflags) {
  return moved(rflags, kCarryFlag, kCarry) | moved(rflags, kZeroFlag, kZero) | moved(rflags, kSignFlag, kSign) |
         moved(rflags, kOverflowFlag, kOverflow);
}

static void get(struct Machine* m, U64 place, U64* bits, U64* unknown) {
  *bits = value_at(m, place).bits;
  *unknown = value_at(m, place).unknown;
}

void get_prediction(struct Interpreter* self, struct Prediction* prediction) {
  struct Machine* m = &self->machine;
  struct Registers* values = &prediction->values;
  struct Registers* unknown = &prediction->unknown;
  values->ip = m->ip;
  values->rflags = as_rflags(m->flags) | (__builtin_parityll(m->flags & kParity) ? 0 : kParityFlag) |
                   m->cpu.direction_flag * kDirectionFlag;
  unknown->rflags = as_rflags(m->unknown_flags) | moved(m->unknown_flags, kParity, kParityFlag);
  for (int n = 0; n < 16; ++n) get(m, PLACE_OF_REGISTER(n), &values->general[n], &unknown->general[n]);
  for (int n = 0; n < 8; ++n) get(m, kPlaceMasks + 8 * n, &values->masks[n], &unknown->masks[n]);
  for (int n = 0; n < 32; ++n) {
    for (int word = 0; word < 8; ++word) {
      get(m, kPlaceVectors + n * kCellSize + 8 * word, &values->vectors[n][word], &unknown->vectors[n][word]);
    }
  }
}

void set_prediction(struct Interpreter* self, const struct Prediction* prediction) {
  struct Machine* m = &self->machine;
  const struct Registers* values = &prediction->values;
  const struct Registers* unknown = &prediction->unknown;
  m->flags = from_rflags(values->rflags) | moved(~values->rflags, kParityFlag, kParityClear);
  m->unknown_flags = from_rflags(unknown->rflags) | moved(unknown->rflags, kParityFlag, kParity);
  for (int n = 0; n < 16; ++n)
    put_word(m, PLACE_OF_REGISTER(n), (struct Value){values->general[n], unknown->general[n]});
  for (int n = 0; n < 8; ++n) put_word(m, kPlaceMasks + 8 * n, (struct Value){values->masks[n], unknown->masks[n]});
  for (int n = 0; n < 32; ++n) {
    for (int word = 0; word < 8; ++word) {
      put_word(m, kPlaceVectors + n * kCellSize + 8 * word,
               (struct Value){values->vectors[n][word], unknown->vectors[n][word]});
    }
  }
}

U64* line_of(struct Interpreter* self, U64 address) {
  running = self;
  const U64 place = open_line(&self->machine, address, kAccessRead);
  return is_place(place) ? (U64*)word_at(&self->machine, place) : NULL;
}

const struct Form* form_at(int row, int opcode, int selector) {
  return form_of(row, opcode | (selector & 7) << 11 | (selector & 8 ? 0xc000 : 0));
}

U64 compute_floats(enum FloatVariant variant, U8 size, U64 immediate, U64 left, U64 right) {
  const struct Step step = {.immediate = immediate,
                            .action = {.variant = (U8)variant, .source_size = size, .lane_size = size}};
  return float_result(&step, variant >= kFloatFromInteger ? 0 : left, right);
}

U64 compute_fused(U8 size, U64 left, U64 right, U64 addend) { return float_fused(left, right, addend, size); }
