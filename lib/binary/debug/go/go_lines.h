#pragma once

#include <sys/types.h>

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "binary/debug/go/go_function.h"
#include "model/code/source_map.h"

namespace cfgprof {

/// The source positions that a Go program keeps for its own stack traces, and so has even when it is stripped.
class GoLines {
 public:
  /// Absent unless Go 1.18 or later built the image, which must outlive the result. If one of `paths` still has that
  /// build, it reads that file instead, since only a file has an owner and an age to judge its sources by.
  static std::optional<GoLines> find(const ElfImage& image, std::span<const std::string> paths);

  // Of the file that it reads, if any.
  [[nodiscard]] std::string path() const { return file_ ? file_->path() : ""; }
  [[nodiscard]] std::optional<uid_t> owner() const { return owner_; }
  /// As `DebugInfo::map`.
  [[nodiscard]] SourceMap map(std::span<const Instruction> instructions) const;

 private:
  explicit GoLines(const GoTable& table) : table_(table) {}
  static std::optional<GoLines> read(const ElfImage& image);

  std::unique_ptr<const ElfImage> file_;
  std::optional<uid_t> owner_;
  GoTable table_;
  ByteView function_data_;
};

}  // namespace cfgprof
