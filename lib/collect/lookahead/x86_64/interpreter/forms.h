#pragma once

// The table of instruction forms, which the translator generates from Zydis at build time. For each encoding, its form
// says how to find the operands and what to do with them. Unless noted, an operation computes `target = left OP right`.

#include "collect/lookahead/portable.h"
#include "collect/lookahead/x86_64/interpreter/places.h"

// NOLINTBEGIN(modernize-*): the translator reads this C as C++

enum Operation {
  // The commonest, which `step` handles itself.
  kOpMove,  // of right, zero-extended
  kOpJumpIf,
  kOpAdd,
  kOpAnd,
  kOpOrXor,
  kOpPush,  // `use_stack` relies on the order of these four
  kOpCall,
  kOpPop,
  kOpReturn,
  kOpJump,

  kOpSignExtend,
  kOpShift,
  kOpSetIf,
  kOpMoveIf,
  kOpMultiply,
  kOpAddWithCarry,
  kOpRotate,
  kOpDoubleShift,
  kOpSignFill,
  kOpExchange,
  kOpExchangeAdd,
  kOpCompareExchange,
  kOpWideMultiply,
  kOpDivide,
  kOpBitTest,
  kOpBits,
  kOpLeave,
  kOpJumpIfNoCount,
  kOpReadShadowStack,  // does nothing in a thread that has none
  kOpReadCounter,
  kOpClobber,  // makes all that it writes unknown

  kOpString,

  kOpVectorMove,
  kOpLanes,
  kOpLanesToMask,
  kOpVectorTest,
  kOpPermute,
  kOpInsert,
  kOpExtract,
  kOpZeroUpper,
  kOpStringIndex,
  kOpScalar,
  kOpPackedFloats,
  kOpScalarCompare,
  kOpScalarToInteger,

  kOpSystemCall,
  kOpUnsupported,
  kOpPrefix,  // not an opcode, but a prefix or an escape byte
};

enum { kAddition, kSubtraction };
enum { kOr, kXor };
enum { kShiftLeft, kShiftRight, kShiftRightSigned };
enum { kUnsigned, kSigned, kIntoOperands };
enum { kBitKeep, kBitSet, kBitClear, kBitFlip };
enum { kCounterOnly, kCounterAndCpu };
enum { kStringMove, kStringStore, kStringCompare, kStringScan };
enum { kOnce, kRepeatWhileEqual, kRepeatWhileUnequal };

enum BitsVariant {
  kSwapBytes,
  kScanForward,
  kScanReverse,
  kTrailingZeros,
  kLeadingZeros,
  kCountOnes,
  kAndNot,
  kClearLowest,
  kIsolateLowest,
  kMaskToLowest,
  kClearHigh,
  kExtractField,
  kCrc32,
  kMaskXnor,
  kMaskUnpack,
  kMaskOrTest,
  kMaskAndTest,
};

enum LaneVariant {
  kLaneCopy,
  kLaneAnd,
  kLaneAndNot,
  kLaneOr,
  kLaneXor,
  kLaneTernary,
  kLaneBroadcast,
  kLaneShiftLeft,
  kLaneShiftRight,
  kLaneShiftRightSigned,
  kLaneAdd,
  kLaneSubtract,
  kLaneCompare,  // the immediate is vpcmp's predicate
  kLaneAnyInCommon,
  kLaneNoneInCommon,
  kLaneMinimum,
  kLaneMaximum,
};

enum PermuteVariant {
  kUnpackLow,
  kUnpackHigh,
  kShuffle,  // the low half from left, the high from right
  kShuffleLowWords,
  kShuffleHighWords,
  kShuffleBytes,
  kAlignBytes,
  kBytesLeft,
  kBytesRight,
};

enum FloatVariant {
  kFloatAdd,
  kFloatSubtract,
  kFloatMultiply,
  kFloatDivide,
  kFloatMinimum,
  kFloatMaximum,
  kFloatPredicate,
  kFloatFused,  // the target is a source too
  kFloatFromInteger,
  kFloatResize,
  kFloatRound,
  kFloatRoot,
  kFloatToInteger,
};

/// The detail of kFloatFused: the Slot of the addend, and these bits. The other two slots are the factors.
enum { kAddendSlotMask = 3, kNegatesProduct = 4, kNegatesAddend = 8 };

enum Slot { kTarget, kLeft, kRight, kNoSlot, kSlotCount };

/// What an instruction does with its operands. Sizes are in bytes.
struct Action {
  U8 operation;
  U8 variant;
  U8 size;
  U8 write_size;   // what lies beyond `size` is zeroed
  U8 source_size;  // of right
  U8 lane_size;
  U8 memory_size;
  U8 access;
  U16 kept_flags;
  U16 undefined_flags;
  U16 tested_flags;
  /// For a condition, a bit for each value of the four low flags, set where it holds. For kOpClobber, a bit for each
  /// register written besides the target. For strings, the repetition. For lanes, whether they are signed. For
  /// kOpInsert, the offset into right. For kFloatPredicate, the bits of the immediate that count.
  U16 detail;
};

/// A bit position among an instruction's register numbers.
enum Field { kFieldReg = 0, kFieldRm = 8, kFieldVvvv = 16, kFieldOpcode = 24, kFieldNone = 32 };

/// Where each kind of operand starts in `FormTable::places`.
enum OperandClass {
  kClassGeneral = 0,
  kClassByte = 32,
  kClassVector = 64,
  kClassMask = 96,
  kClassZero = 128,
  kClassImmediate = 129,
  kClassDiscard = 130,
};

enum Trait {
  kHasModRm = 1,
  kHasImmediate = 2,
  kIsRelative = 4,
  kSameMeansZero = 8,  // with one register as left and right, its value does not matter
  kNeedsAddress64 = 16,
  kTakesMask = 32,  // honours an AVX-512 write mask
  kRefusesRexB = 64,
};

/// How to decode and run the instructions of one encoding.
struct Form {
  struct Action action;
  U8 classes[3];
  U8 fields[3];
  U8 memory_slots[2];
  U8 traits;
  U8 immediate_size;
  S8 fixed_immediate;
  U8 displacement_scale;  // of a one-byte displacement
  U8 latency;             // roughly, in cycles; below 64
  U8 padding[3];
};

enum Space { kSpaceLegacy = 0, kSpaceLegacy66 = 1, kSpaceVex = 2, kSpaceEvex = 4, kSpaceCount = 8 };
enum { kNoPrefix, kPrefix66, kPrefixF3, kPrefixF2 };
enum { kRowCount = kSpaceCount * 4 * 4 * 2, kMaxForms = 4096 };

/// A space is an encoding with one vector length; kSpaceLegacy66 has 66 besides F2 or F3. Maps are none, 0F, 0F38,
/// 0F3A.
#define ROW_OF(space, map, prefix, wide) (((((space) * 4 + (map)) * 4 + (prefix)) * 2) + (wide))

struct FormTable {
  /// By row and opcode: a form's number times 16, plus a mask of the selector's bits that are added to that number.
  /// The selector is ModRM's reg, plus 8 if its rm is a register.
  U16 entries[kRowCount * 256];
  struct Form forms[kMaxForms];
  U16 places[2][256];  // without REX, and with
};

// NOLINTEND(modernize-*)
