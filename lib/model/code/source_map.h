#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/code/cfg.h"
#include "model/profile/frequency.h"

namespace cfgprof {

/// A function as its source declares it.
struct SourceFunction {
  std::string name;
  std::string linkage_name;  // the same as `name` where the language does not mangle
  std::uint32_t file = 0;    // in SourceMap::files
  std::uint32_t line = 0;    // of its declaration; 0 if unknown
};

/// A place in the source, and one link of an inline chain.
struct SourcePosition {
  std::uint32_t function = 0;  // in SourceMap::functions
  std::uint32_t file = 0;      // in SourceMap::files
  std::uint32_t line = 0;      // 0 for code that belongs to no line
  std::uint32_t column = 0;
  std::uint32_t discriminator = 0;          // as DWARF holds it
  std::optional<std::uint32_t> inlined_at;  // the inlined call: an earlier index in SourceMap::positions
};

/// Maps a function's instructions to their places in the source. It is empty without debug information.
struct SourceMap {
  std::vector<std::string> files;  // as the compiler saw them; empty if it named none
  std::vector<SourceFunction> functions;
  std::vector<SourcePosition> positions;
  std::vector<std::optional<std::uint32_t>> position_of;  // for each of cfg.instructions: its innermost position

  [[nodiscard]] bool empty() const { return positions.empty(); }
  [[nodiscard]] const SourcePosition* innermost(std::size_t instruction) const {
    if (instruction >= position_of.size()) return nullptr;
    const std::optional<std::uint32_t> index = position_of[instruction];
    return index ? &positions[*index] : nullptr;
  }
  [[nodiscard]] const SourcePosition* caller_of(const SourcePosition& position) const {
    return position.inlined_at ? &positions[*position.inlined_at] : nullptr;
  }
  /// The end of the instruction's inline chain: its position in the function that was compiled.
  [[nodiscard]] const SourcePosition* outermost(std::size_t instruction) const {
    const SourcePosition* at = innermost(instruction);
    while (at != nullptr && at->inlined_at) at = caller_of(*at);
    return at;
  }
};

/// A source line that has code in the function, or is shown as context near such a line.
struct SourceLine {
  std::uint32_t file = 0;  // in SourceMap::files
  std::uint32_t number = 0;
  std::optional<std::string> text;  // the file's own bytes, tabs expanded; absent if the file cannot be read
  std::optional<Frequency> count;   // of its hottest instruction, inlined calls included; absent if it has no code
  std::optional<CountInterval> count_interval;
  std::vector<BlockId> conditions;  // the blocks whose conditional jump is on this line
};

}  // namespace cfgprof
