#pragma once

// Registers and copies of memory lie in one arena, so an operand of any kind is just a place: an offset into it. The
// arena is made of cells, each 64 bytes of values and then 64 bytes in which a set bit marks that bit as unknown.

enum {
  kLineSize = 64,
  kCellSize = 2 * kLineSize,
  kCellCount = 512,
  kArenaSize = kCellCount * kCellSize,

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
  kPlaceZero = 4 * kCellSize,     // never written
  kPlaceUnknown = 5 * kCellSize,  // never written
  kPlaceSplit = 6 * kCellSize,    // stands in for an operand that lies across two lines
  kPlaceResult = 7 * kCellSize,
  kPlaceVectors = 8 * kCellSize,
  kFirstLineCell = 8 + 32,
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
