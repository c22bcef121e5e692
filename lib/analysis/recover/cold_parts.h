#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "analysis/recover/code_piece.h"

namespace cfgprof {

/// For each piece, the piece that its function begins with: itself, unless it is a cold part. `unwind_entries` are in
/// the order of the file.
std::vector<std::uint32_t> find_parents(const ElfImage& image, const Isa& isa, std::span<const CodePiece> pieces,
                                        std::span<const UnwindEntry> unwind_entries);

}  // namespace cfgprof
