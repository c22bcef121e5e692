#pragma once

#include <vector>

#include "binary/elf/relocations.h"
#include "binary/elf/symbols.h"

namespace cfgprof {

/// The stack frame at one instruction of a Go function.
struct GoFrame {
  std::uint64_t bytes = 0;    // from the stack pointer up to the return address
  bool is_outermost = false;  // the function starts a goroutine or a thread
};

/// Go's `pclntab`, for looking up single instructions. It refers to the image's bytes.
class GoTable {
 public:
  /// The layout of the table, named after the first release that wrote it.
  enum class Version : std::uint8_t { Go118, Go120 };

  static std::optional<GoTable> find(const ElfImage& image, const Isa& isa);
  static std::optional<GoTable> find(const ElfImage& image, const Isa& isa, const Relocations& relocations);

  /// From the table's header to the end of its segment.
  [[nodiscard]] ByteView bytes() const { return bytes_; }
  [[nodiscard]] Version version() const;
  /// The address that the table's offsets of code count from, which the symbol `runtime.text` also has.
  [[nodiscard]] ElfAddress text_start() const { return text_; }
  /// Searches for the runtime's `moduledata`, which holds the addresses of this table and of Go's other sections.
  [[nodiscard]] std::optional<ElfAddress> module_data(const ElfImage& image, const Relocations& relocations) const;

  [[nodiscard]] std::optional<GoFrame> frame_at(ElfAddress instruction) const;

 private:
  GoTable(ElfAddress address, ByteView bytes) : address_(address), bytes_(bytes) {}

  ElfAddress address_;
  ByteView bytes_;
  ElfAddress text_{};
};

/// The functions in Go's `pclntab`, by address. Go 1.18 and later keep it even in stripped programs. Sizes include
/// padding.
std::vector<CodeSymbol> read_go_functions(const ElfImage& image, const Isa& isa, const Relocations& relocations);

}  // namespace cfgprof
