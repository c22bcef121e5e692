#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "binary/elf/go_table.h"

namespace cfgprof {

/// The parts of Go's `pclntab`, each up to the end of its segment. They refer to the image's bytes.
struct GoLineTables {
  /// Fails if the table's header is damaged.
  static std::optional<GoLineTables> read(const GoTable& table);

  /// The index of the function that holds the address.
  [[nodiscard]] std::optional<std::size_t> function_at(ElfAddress address) const;

  GoTable::Version version{};
  ElfAddress text_start{};
  std::uint64_t instruction_bytes = 0;  // the unit of lengths of code
  std::size_t function_count = 0;
  ByteView names;
  ByteView unit_files;  // for each compilation unit, the offsets of its files' names
  ByteView file_names;
  ByteView values;     // lists that give a value to each instruction of a function
  ByteView functions;  // an index, and then a record for each function
};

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

  /// `function_data` holds the trees of inlined calls, which the runtime calls `gofunc`. The tables must outlive this.
  GoFunction(const GoLineTables& tables, ByteView function_data, std::size_t index);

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

  const GoLineTables* tables_;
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
