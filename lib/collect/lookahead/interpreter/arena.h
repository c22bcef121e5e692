#pragma once

// Registers and copies of memory lie in one arena, so an operand of any kind is just a place: an offset into it. The
// arena is made of cells, each 64 bytes of values and then 64 bytes in which a set bit marks that bit as unknown.

enum {
  kLineSize = 64,
  kCellSize = 2 * kLineSize,
  kCellCount = 512,
  kArenaSize = kCellCount * kCellSize,

  // The first four cells are the architecture's.
  kPlaceZero = 4 * kCellSize,     // never written
  kPlaceUnknown = 5 * kCellSize,  // never written
  kPlaceSplit = 6 * kCellSize,    // stands in for an operand that lies across two lines
  kPlaceResult = 7 * kCellSize,
  kPlaceVectors = 8 * kCellSize,
  kVectorCount = 32,
  kFirstLineCell = 8 + kVectorCount,
};

enum Access { kAccessNone, kAccessAddress, kAccessRead, kAccessWrite };
