#pragma once

#include <span>

#include "analysis/recover/functions/code_piece.h"
#include "analysis/recover/functions/piece_groups.h"

namespace cfgprof {

/// If BOLT wrote the file, joins parts to their functions by the jumps between them. BOLT moves a compiler's cold part
/// as if it were a function, so the order of unwind entries no longer shows whose it is. This decodes the code that
/// BOLT rewrote, but only if names have left some of it in doubt.
void join_bolt_parts(const ElfImage& image, const Isa& isa, std::span<const CodePiece> pieces,
                     std::span<const UnwoundPiece> unwind_order, PieceGroups& groups);

}  // namespace cfgprof
