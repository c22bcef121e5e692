#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "binary/debug/debug_file.h"
#include "binary/debug/go/go_lines.h"
#include "binary/debug/stored_lines.h"
#include "model/code/named_function.h"
#include "model/code/source_map.h"

namespace cfgprof {

/// Maps instructions to source positions, by DWARF. It reads each compilation unit when first needed, so it is not
/// thread-safe. Where the DWARF is damaged, instructions get no position.
class DebugInfo {
 public:
  explicit DebugInfo(DebugFile file);
  /// Takes the positions from the lines that a JIT gave. The functions must be in order of their starts.
  explicit DebugInfo(std::shared_ptr<const std::vector<NamedFunction>> functions);
  explicit DebugInfo(StoredLines stored);
  explicit DebugInfo(GoLines lines);
  DebugInfo(DebugInfo&& other) noexcept;
  ~DebugInfo();

  // Of the file that has the DWARF, or Go's tables. Empty and absent for a JIT's lines.
  // Stored lines have no owner either, and their path leads to the debug file's other sections.
  [[nodiscard]] std::string path() const {
    if (stored_) return stored_->path();
    if (go_) return go_->path();
    return file_ ? file_->path() : "";
  }
  [[nodiscard]] std::optional<uid_t> owner() const {
    if (go_) return go_->owner();
    return file_ ? std::optional(file_->owner()) : std::nullopt;
  }
  [[nodiscard]] const StoredLines* stored_lines() const { return stored_ ? &*stored_ : nullptr; }
  [[nodiscard]] bool is_from_go_tables() const { return go_.has_value(); }
  /// The instructions must be in address order.
  SourceMap map(std::span<const Instruction> instructions);

 private:
  struct State;
  std::optional<DebugFile> file_;
  std::shared_ptr<const std::vector<NamedFunction>> compiled_;
  std::optional<StoredLines> stored_;
  std::optional<GoLines> go_;
  std::unique_ptr<State> state_;
};

}  // namespace cfgprof
