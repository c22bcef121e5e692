#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes/bytes.h"
#include "model/code/address.h"

// Code with no ELF file, the kernel's or a JIT's, has no offsets of its own. Each function is therefore given a slot of
// offsets by a hash of its name. Those are the same in every process and after every boot, so their rows add up, and
// they reveal no address. Offset 0 lies in no slot, and stands for code with no name.

namespace cfgprof {

/// A JIT's function as it was compiled.
struct CompiledCode {
  /// The source position of the instructions from `offset` up to the next line's.
  struct Line {
    std::uint32_t offset = 0;  // in `bytes`
    std::uint32_t file = 0;    // in `files`
    std::uint32_t line = 0;
    std::uint32_t column = 0;

    friend bool operator==(const Line&, const Line&) = default;
  };

  Bytes bytes;
  std::vector<std::string> files;
  std::vector<Line> lines;  // by offset

  friend bool operator==(const CompiledCode&, const CompiledCode&) = default;
};

struct NamedFunction {
  FileOffset start{};  // of its slot
  std::string name;
  std::shared_ptr<const CompiledCode> code;  // null unless its bytes are known

  friend bool operator==(const NamedFunction& a, const NamedFunction& b) {
    return a.start == b.start && a.name == b.name && (a.code && b.code ? *a.code == *b.code : a.code == b.code);
  }
};

constexpr std::uint64_t kFunctionSlotBytes = std::uint64_t{1} << 20;

/// The start of a function's slot, below 2^63. Databases hold these, so the hash must not change.
FileOffset function_slot(std::string_view name, ByteView code = {});

/// The offset of a byte that lies `distance` into a function. All bytes past the slot's end share its last offset.
constexpr FileOffset offset_in_slot(FileOffset slot, std::uint64_t distance) {
  return slot + (distance < kFunctionSlotBytes ? distance : kFunctionSlotBytes - 1);
}

constexpr FileOffset slot_holding(FileOffset offset) { return FileOffset{raw(offset) & ~(kFunctionSlotBytes - 1)}; }

}  // namespace cfgprof
