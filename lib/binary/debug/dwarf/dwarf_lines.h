#pragma once

#include <memory>
#include <span>
#include <string>

#include "binary/debug/debug_file.h"
#include "model/code/source_map.h"

namespace cfgprof {

class DwarfUnits;

/// Maps instructions to source positions, by DWARF. It reads each compilation unit when first needed, so it is not
/// thread-safe. Where the DWARF is damaged, instructions get no position.
class DwarfLines {
 public:
  struct Mapped {
    SourceMap source;
    /// Empty, unless some code has lines but no functions because its split DWARF is missing. Then it says so.
    std::string missing_part;
  };

  /// The file's DWARF must have been read.
  explicit DwarfLines(DebugFile file);
  DwarfLines(DwarfLines&& other) noexcept;
  ~DwarfLines();

  [[nodiscard]] const DebugFile& file() const { return file_; }
  /// The instructions must be in address order.
  Mapped map(std::span<const Instruction> instructions);

 private:
  DebugFile file_;
  std::unique_ptr<DwarfUnits> units_;
};

}  // namespace cfgprof
