#pragma once

#include <vector>

#include "binary/elf/relocations.h"
#include "binary/elf/symbols.h"

namespace cfgprof {

/// The stack frame at one instruction of a Go function.
struct GoFrame {
  std::uint64_t bytes = 0;         // by which the function has lowered the stack pointer
  bool is_outermost = false;       // the function starts a goroutine or a thread
  bool may_switch_stacks = false;  // it sets the stack pointer in ways that `bytes` does not follow
};

/// Go's `pclntab`, for looking up single instructions. It refers to the image's bytes.
class GoTable {
 public:
  /// The layout of the table, named after the first release that wrote it.
  enum class Version : std::uint8_t { Go118, Go120 };

  static std::optional<GoTable> find(const ElfImage& image, const Isa& isa);
  static std::optional<GoTable> find(const ElfImage& image, const Isa& isa, const Relocations& relocations);

  /// The table's parts, each up to the end of its segment.
  struct Parts {
    ByteView names;
    ByteView unit_files;  // for each compilation unit, the offsets of its files' names
    ByteView file_names;
    ByteView values;     // lists that give a value to each instruction of a function
    ByteView functions;  // an index, and then a record for each function
  };

  [[nodiscard]] const Parts& parts() const { return parts_; }
  [[nodiscard]] Version version() const { return version_; }
  /// The unit of the table's lengths of code.
  [[nodiscard]] std::uint64_t instruction_bytes() const { return instruction_bytes_; }

  [[nodiscard]] std::size_t function_count() const { return function_count_; }
  [[nodiscard]] std::optional<std::size_t> function_at(ElfAddress address) const;
  /// With its padding.
  [[nodiscard]] ElfRange range_of(std::size_t function) const;
  [[nodiscard]] std::string_view name_of(std::size_t function) const;
  /// From the start of the function's record, which the runtime calls `_func`.
  [[nodiscard]] ByteView record_of(std::size_t function) const;

  /// Searches for the runtime's `moduledata`, which holds the addresses of this table and of Go's other sections.
  [[nodiscard]] std::optional<ElfAddress> module_data(const ElfImage& image, const Relocations& relocations) const;

  [[nodiscard]] std::optional<GoFrame> frame_at(ElfAddress instruction) const;

 private:
  GoTable() = default;

  ElfAddress address_{};
  ElfAddress names_address_{};
  ElfAddress text_{};  // that offsets of code count from, which the symbol `runtime.text` also has
  Version version_{};
  std::uint64_t instruction_bytes_ = 0;
  std::size_t function_count_ = 0;
  Parts parts_;
};

/// The functions in Go's `pclntab`, by address. Go 1.18 and later keep it even in stripped programs. Sizes include
/// padding.
std::vector<CodeSymbol> read_go_functions(const ElfImage& image, const Isa& isa, const Relocations& relocations);

}  // namespace cfgprof
