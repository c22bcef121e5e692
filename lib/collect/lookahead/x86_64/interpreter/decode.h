#pragma once

// Decodes the target's instruction bytes into a Step. It knows no opcode: the table of forms describes them.

#include "collect/lookahead/interpreter/code.h"
#include "collect/lookahead/x86_64/interpreter/operands.h"

static const union {
  U64 words[sizeof(struct FormTable) / sizeof(U64)];
  struct FormTable table;
} kTranslated = {{
#include "form_table.inc"
}};

enum {
  kHasOperandSize = 1,
  kHasAddressSize = 2,
  kHasFs = 4,
  kHasGs = 8,
  kHasBroadcast = 16,  // or embedded rounding
  kRepeatShift = 5,
  kRexB = 1,
  kRexX = 2,
  kRexR = 4,
  kRexW = 8,
  kRexPresent = 0x40,
};

INLINE U64 numbers_in_rex(U64 rex) {
  return (rex & kRexR) << (kFieldReg + 1) | (rex & kRexB) << (kFieldRm + 3) | (rex & kRexB) << (kFieldOpcode + 3);
}

/// Returns whether `byte` is a legacy prefix, and records it if so.
NOINLINE U64 record_legacy_prefix(struct Machine* m, U64 byte) {
  NOT_NULL(m);
  U64* modifiers = &m->cpu.prefix.modifiers;
  if (byte == 0x66) {
    *modifiers |= kHasOperandSize;
  } else if (byte == 0xf2 || byte == 0xf3) {
    *modifiers = *modifiers % (1 << kRepeatShift) | (byte == 0xf3 ? kPrefixF3 : kPrefixF2) << kRepeatShift;
  } else if (byte == 0x64 || byte == 0x65) {
    *modifiers |= byte == 0x64 ? kHasFs : kHasGs;
  } else if (byte == 0x67) {
    *modifiers |= kHasAddressSize;
  } else {
    return byte == 0xf0 || (byte & 0xe7) == 0x26;  // lock, and the segments that 64-bit code ignores
  }
  return 1;
}

INLINE void read_legacy_prefix(struct Prefix* prefix, U64 bytes) {
  if ((bytes & 0xf0) == kRexPresent) {
    prefix->rex = bytes & 0xff;
    ++prefix->length;
    bytes >>= 8;
  }
  U64 map = 0;
  if ((bytes & 0xff) == 0x0f) {
    const U64 next = bytes >> 8 & 0xff;
    map = next == 0x38 ? 2 : 1 + 2 * (next == 0x3a);
    prefix->length += 1 + (map > 1);
  }
  const U64 repeat = prefix->modifiers >> kRepeatShift;
  const U64 sized = prefix->modifiers & kHasOperandSize;
  prefix->row = ROW_OF(repeat ? sized * kSpaceLegacy66 : kSpaceLegacy, map, repeat ? repeat : sized * kPrefix66,
                       prefix->rex / kRexW & 1);
}

/// `first` holds R, X and B, inverted, and the map; `second` holds W, vvvv, inverted, and the prefix.
INLINE U64 read_vex_prefix(struct Prefix* prefix, U64 space, U64 map, U64 first, U64 second) {
  prefix->rex = kRexPresent | (~first >> 5 & 7) | (second >> 7 & 1) * kRexW;
  prefix->numbers |= (~second >> 3 & 15) << kFieldVvvv;
  prefix->row = ROW_OF(space, map, second & 3, second >> 7 & 1);
  return map >= 1 && map <= 3 ? kGoingOn : kEndUnsupported;
}

INLINE U64 read_evex_prefix(struct Prefix* prefix, U64 first, U64 second, U64 third) {
  prefix->numbers = (~first & 0x10) << kFieldReg | (~first >> 2 & 0x10) << kFieldRm | (~third & 8) << (kFieldVvvv + 1);
  prefix->masking = third & 7 ? third & 0x87 : 0;
  prefix->modifiers |= third & kHasBroadcast;
  if (!(second & 4)) return kEndUnsupported;  // APX
  return read_vex_prefix(prefix, kSpaceEvex + (third >> 5 & 3), first & 15, first, second);
}

NOINLINE U64 read_prefixes(struct Machine* m, U64 offset) {
  NOT_NULL(m);
  struct Prefix* prefix = &m->cpu.prefix;
  *prefix = (struct Prefix){0};
  LOOP(U64 count = 0; count < kMaxInstructionBytes - 1; ++count) {
    if (!record_legacy_prefix(m, code_at(m, offset + count) & 0xff)) break;
    ++prefix->length;
  }
  const U64 bytes = code_at(m, offset + *(volatile U64*)&prefix->length);
  const U64 first = bytes >> 8;
  switch (bytes & 0xff) {
    case 0xc5:
      prefix->length += 2;
      return read_vex_prefix(prefix, kSpaceVex + (first >> 2 & 1), 1, first | 0x60, first & 0x7f);
    case 0xc4:
      prefix->length += 3;
      return read_vex_prefix(prefix, kSpaceVex + (bytes >> 18 & 1), first & 31, first, bytes >> 16);
    case 0x62:
      prefix->length += 4;
      return read_evex_prefix(prefix, first, bytes >> 16, bytes >> 24);
    default:
      read_legacy_prefix(prefix, bytes);
      return kGoingOn;
  }
}

/// `bytes` start at the opcode.
INLINE const struct Form* form_of(U64 row, U64 bytes) {
  const U64 entry = kTranslated.table.entries[within(row * 256 + (bytes & 0xff), kRowCount * 256)];
  const U64 selector = (bytes >> 11 & 7) | (bytes >> 11 & bytes >> 12 & 8);
  return &kTranslated.table.forms[within((entry >> 4) + (selector & entry), kMaxForms)];
}

INLINE U8 packed_register_place(U64 number) { return (U8)(PLACE_OF_REGISTER(number) / 8); }

/// `bytes` start at ModRM. Returns how many follow it.
INLINE U64 read_address(struct Step* s, const struct Form* form, U64 rex, U64 bytes) {
  const U64 mod = bytes >> 6 & 3;
  const U64 has_sib = is_zero((bytes & 7) ^ 4);
  bytes >>= 8 * has_sib;  // SIB has the base where ModRM has rm
  const U64 index = (bytes >> 3 & 7) | (rex & kRexX) << 2;
  const U64 no_base = is_zero(mod | ((bytes & 7) ^ 5));
  s->index = (U8)choose(-(has_sib & is_nonzero(index ^ 4)), packed_register_place(index), kPlaceZero / 8);
  s->scale_and_latency |= bytes >> 6 & 3;
  s->base = (U8)choose(-no_base, kPlaceZero / 8, packed_register_place((bytes & 7) | (rex & kRexB) << 3));
  const U64 is_long = mod >> 1 | no_base;
  s->displacement = (sign_extended(bytes >> 8, 4) & -is_long) |
                    (sign_extended(bytes >> 8, 1) * form->displacement_scale & -(mod & 1));
  return has_sib + (mod & 1) + 4 * is_long;
}

INLINE void read_operands(struct Step* s, const struct Form* form, U64 rex, U64 numbers) {
  const U16* places = kTranslated.table.places[within(rex / kRexPresent, 2)];
  for (int slot = 0; slot < 3; ++slot) {
    s->places[slot] = places[within(form->classes[slot] + (numbers >> (form->fields[slot] & 63) & 31), 256)];
  }
  if (UNLIKELY(form->traits & kSameMeansZero) && s->places[kLeft] == s->places[kRight]) {
    s->places[kLeft] = s->places[kRight] = kPlaceZero;
  }
  s->memory_slots[0] = form->memory_slots[0];
  s->memory_slots[1] = form->memory_slots[1];
}

/// Applies the prefixes that are no part of the key of the table: masking, broadcast, segments and address size.
NOINLINE U64 apply_prefixes(struct Machine* m, struct Step* s, U64 traits) {
  NOT_NULL(m);
  NOT_NULL(s);
  const U64 modifiers = m->cpu.prefix.modifiers;
  struct Action* action = &s->action;
  s->masking = (U8)m->cpu.prefix.masking;
  if ((modifiers & kHasBroadcast) || (s->masking && !(traits & kTakesMask))) {
    if (action->operation >= kOpSystemCall) return kGoingOn;
    action->operation = kOpClobber;
    action->detail = 0;
    if (action->access == kAccessRead) action->access = kAccessNone;
    // With embedded rounding the length bits mean something else, and the operation may be as wide as any.
    if (action->write_size == kLineSize) action->size = kLineSize;
  }
  if (!(modifiers & (kHasAddressSize | kHasFs | kHasGs)) || !(traits & kNeedsAddress64)) return kGoingOn;
  if ((modifiers & (kHasAddressSize | kHasGs)) || action->access < kAccessRead) return kEndUnsupported;
  s->displacement += m->cpu.fs_base;
  s->reusable = 0;
  return kGoingOn;
}

/// Decodes the instruction at `m->ip`, whose chunk has been copied.
INLINE U64 decode(struct Machine* m, struct Step* s) {
  const U64 offset = code_offset(m->ip);
  // Most instructions have at most REX and 0F before their opcode.
  U64 bytes = code_at(m, offset);
  s->bytes = bytes;
  const U64 has_rex = is_zero((bytes & 0xf0) ^ kRexPresent);
  U64 rex = bytes & 0xff & -has_rex;
  const U64 map = is_zero((bytes >> 8 * has_rex & 0xff) ^ 0x0f);
  U64 length = has_rex + map;
  bytes = code_at(m, offset + length);
  const struct Form* form = form_of(ROW_OF(kSpaceLegacy, map, kNoPrefix, rex / kRexW & 1), bytes);
  U64 numbers = 0;
  const int has_rare_prefix = form->action.operation == kOpPrefix;
  if (UNLIKELY(has_rare_prefix)) {
    const U64 end = read_prefixes(m, offset);
    if (end != kGoingOn) return end;
    rex = m->cpu.prefix.rex;
    numbers = m->cpu.prefix.numbers;
    length = m->cpu.prefix.length;
    bytes = code_at(m, offset + length);
    form = form_of(m->cpu.prefix.row, bytes);
  }
  s->action = form->action;
  s->scale_and_latency = (U8)(form->latency << 2);
  numbers |= numbers_in_rex(rex) | (bytes & 7) << kFieldOpcode | (bytes >> 11 & 7) << kFieldReg | (bytes & 0x700);
  read_operands(s, form, rex, numbers);

  const U64 traits = form->traits;
  length += 1 + (traits & kHasModRm);
  if (traits & kHasModRm & ~(bytes >> 14 & bytes >> 15)) length += read_address(s, form, rex, bytes >> 8);
  const U64 immediate = sign_extended(code_at(m, offset + length), form->immediate_size);
  length += form->immediate_size;
  const U64 next = m->ip + length;
  s->immediate = choose(-(traits / kHasImmediate & 1), immediate, (U64)form->fixed_immediate) +
                 (next & -(traits / kIsRelative & 1));
  s->displacement += next & -is_zero((bytes & 0xc700) ^ 0x0500);
  s->length = (U8)length;
  s->masking = 0;
  s->reusable = (U8)((length - 9) >> 63);

  if (UNLIKELY(length > kMaxInstructionBytes || (traits / kRefusesRexB & rex & kRexB))) return kEndUnsupported;
  return UNLIKELY(has_rare_prefix) ? apply_prefixes(m, s, traits) : kGoingOn;
}
