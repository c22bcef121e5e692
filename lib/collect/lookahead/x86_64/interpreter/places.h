#pragma once

// Where the registers lie in the arena, and how the flags are kept.

#include "collect/lookahead/interpreter/arena.h"

enum {
  kPlaceRax = 0,
  kPlaceRcx = 8,
  kPlaceRdx = 16,
  kPlaceRsp = 32,
  kPlaceRbp = 40,
  kPlaceRsi = 48,
  kPlaceRdi = 56,
  kPlaceMasks = 2 * kCellSize,
  kPlaceImmediate = 3 * kCellSize,
  kPlaceAddress = kPlaceImmediate + 8,
  kPlaceDiscard = kPlaceImmediate + 16,
};

/// The place of a general register, given its number in the encoding.
#define PLACE_OF_REGISTER(number) ((((number) & 8) << 4) | (((number) & 7) << 3))

/// The interpreter's flags. Parity is kept as the byte that it describes, since few instructions test it.
enum {
  kCarry = 1,
  kZero = 2,
  kSign = 4,
  kOverflow = 8,
  kParity = 0xff00,
  kParityClear = 0x0100,
  kAllFlags = kCarry | kZero | kSign | kOverflow | kParity,
};
