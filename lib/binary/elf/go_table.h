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
  static std::optional<GoTable> find(const ElfImage& image, const Isa& isa);

  [[nodiscard]] std::optional<GoFrame> frame_at(ElfAddress instruction) const;

 private:
  GoTable(ByteView bytes, ElfAddress text) : bytes_(bytes), text_(text) {}

  ByteView bytes_;
  ElfAddress text_;
};

/// The functions in Go's `pclntab`, by address. Go 1.18 and later keep it even in stripped programs. Sizes include
/// padding.
std::vector<CodeSymbol> read_go_functions(const ElfImage& image, const Isa& isa, const Relocations& relocations);

}  // namespace cfgprof
