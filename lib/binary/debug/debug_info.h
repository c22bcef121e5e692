#pragma once

#include <memory>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "binary/debug/dwarf/dwarf_lines.h"
#include "binary/debug/go/go_lines.h"
#include "binary/debug/stored_lines.h"
#include "model/code/named_function.h"
#include "model/code/source_map.h"

namespace cfgprof {

/// Maps a build's instructions to source positions, from whichever kind of record it has. It is not thread-safe.
class DebugInfo {
 public:
  /// A JIT's functions with the lines that it gave, in order of their starts.
  using JitLines = std::shared_ptr<const std::vector<NamedFunction>>;
  using Lines = std::variant<DwarfLines, JitLines, StoredLines, GoLines>;

  /// `beside_dwarf` stands in for code whose `.dwo` file is gone, and knows what the source files held.
  explicit DebugInfo(Lines lines, std::optional<StoredLines> beside_dwarf = {})
      : lines_(std::move(lines)), beside_dwarf_(std::move(beside_dwarf)) {}

  // Of the file that has the DWARF, or Go's tables. Empty and absent for a JIT's lines.
  // Stored lines have no owner either, and their path leads to the debug file's other sections.
  [[nodiscard]] std::string path() const;
  [[nodiscard]] std::optional<uid_t> owner() const;

  [[nodiscard]] const StoredLines* stored_lines() const { return std::get_if<StoredLines>(&lines_); }
  [[nodiscard]] bool is_from_go_tables() const { return std::holds_alternative<GoLines>(lines_); }
  /// Whether `map` has met code whose split DWARF is missing.
  [[nodiscard]] bool lacks_split_dwarf() const { return lacks_split_dwarf_; }
  /// A source file as it was when lines were stored. Its digest is empty if that is not known.
  [[nodiscard]] SourceVersion recorded_version_of(const std::string& path) const;
  /// The instructions must be in address order. Missing split DWARF is warned of once.
  SourceMap map(std::span<const Instruction> instructions);

 private:
  SourceMap map_by_dwarf(DwarfLines& dwarf, std::span<const Instruction> instructions);

  Lines lines_;
  std::optional<StoredLines> beside_dwarf_;
  bool lacks_split_dwarf_ = false;
};

}  // namespace cfgprof
