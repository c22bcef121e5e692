#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "binary/elf/relocations.h"
#include "binary/isa/isa.h"
#include "binary/unwind/unwind_table.h"

namespace cfgprof {

/// A contiguous range of code: a function, or a cold part of one.
struct CodePiece {
  enum class Kind : std::uint8_t {
    Native,
    Go,
    PltStub,
    Compiled,  // by a JIT
    NameOnly,  // its bytes are unknown, and its range is its whole slot
  };

  ElfRange range;
  std::string_view name;  // of its symbol; for a PLT stub, of the function that the stub jumps to
  std::uint32_t source_file = 0;
  Kind kind = Kind::Native;
  bool is_guessed = false;  // no table lists it, so it may be data that decodes as code
};

/// What a file's symbols, unwind entries and headers say of its code.
struct ListedCode {
  std::vector<ElfRange> areas;  // where there is code
  /// By address. No two overlap, and the file holds the bytes of each. One is empty if only its start is known.
  std::vector<CodePiece> pieces;
};

ListedCode find_listed_code(const ElfImage& image, const Isa& isa, const Relocations& relocations,
                            std::span<const UnwindEntry> unwind_entries);

/// One piece for each function of the kernel or of a JIT.
std::vector<CodePiece> named_code_pieces(std::span<const NamedFunction> functions, bool can_decode);

/// As much of the range as the file holds.
inline CodeView code_in(const ElfImage& image, ElfRange range) {
  return {range.start, image.bytes_from(range.start, range.size())};
}

}  // namespace cfgprof
