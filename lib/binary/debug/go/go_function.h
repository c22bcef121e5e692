#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "binary/elf/go_table.h"

namespace cfgprof {

/// One function's record in Go's `pclntab`, decoded. Where that is damaged, instructions have no frame.
class GoFunction {
 public:
  /// Where an instruction is in the source of one function, which may have been inlined.
  struct Frame {
    std::string_view function;
    std::uint32_t start_line = 0;  // of the function; 0 before Go 1.20
    std::string_view file;
    std::uint32_t line = 0;
    std::optional<ElfAddress> call;  // if it was inlined: an instruction whose frame is that of the call
  };

  /// `function_data` holds the trees of inlined calls, which the runtime calls `gofunc`. The table must outlive this.
  GoFunction(const GoTable& table, ByteView function_data, std::size_t index);

  [[nodiscard]] ElfRange range() const { return range_; }
  /// The innermost frame. Following `call` from it always ends.
  [[nodiscard]] std::optional<Frame> frame_at(ElfAddress instruction) const;
  /// The start of some inlined code, if there is any.
  [[nodiscard]] std::optional<ElfAddress> first_inlined() const;

 private:
  /// Consecutive instructions that have one value.
  struct Run {
    ElfRange range;
    std::uint32_t value = 0;
  };

  [[nodiscard]] std::vector<Run> read_runs(std::uint32_t offset) const;
  static std::optional<std::uint32_t> value_at(const std::vector<Run>& runs, ElfAddress instruction);
  [[nodiscard]] std::string_view file_name(std::uint32_t file) const;
  [[nodiscard]] std::optional<Frame> inlined_frame(std::uint32_t node) const;

  const GoTable* table_;
  ElfRange range_;
  std::string_view name_;
  std::uint32_t start_line_ = 0;
  std::uint32_t first_unit_file_ = 0;
  std::vector<Run> files_;
  std::vector<Run> lines_;
  std::vector<Run> inlined_;  // nodes of the tree
  ByteView tree_;
};

}  // namespace cfgprof
