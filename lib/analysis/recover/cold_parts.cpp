#include "analysis/recover/cold_parts.h"

#include "analysis/recover/bolt_parts.h"
#include "analysis/recover/part_names.h"

namespace cfgprof {
namespace {

constexpr std::uint64_t kMaxPaddingBetweenParts = 64;

std::vector<UnwoundPiece> in_unwind_order(std::span<const CodePiece> pieces, std::span<const UnwindEntry> entries) {
  std::vector<UnwoundPiece> order;
  std::vector<bool> listed(pieces.size());
  for (const UnwindEntry& entry : entries) {
    const std::optional<std::size_t> piece = index_holding(pieces, entry.range.start, &CodePiece::range);
    if (!piece || listed[*piece] || pieces[*piece].range.start != entry.range.start) continue;
    listed[*piece] = true;
    order.push_back({static_cast<PieceIndex>(*piece), entry.starts_inside_frame});
  }
  return order;
}

bool is_part_of(const ElfImage& image, const Isa& isa, const CodePiece& piece, bool starts_inside_frame,
                const CodePiece& parent, bool is_next_piece) {
  const bool follows = is_next_piece && piece.range.start - parent.range.end < kMaxPaddingBetweenParts;
  if (starts_inside_frame && !follows) return true;
  const bool is_next_function =
      follows && !starts_inside_frame && raw(piece.range.start) % isa.traits().function_alignment == 0;
  if (is_next_function) return false;
  const JumpEvidence from_parent = isa.find_jumps(code_in(image, parent.range), piece.range);
  if (from_parent == JumpEvidence::None) return false;
  if (from_parent == JumpEvidence::ToInterior || starts_inside_frame) return true;
  // Clang makes conditional tail calls too, but the function with the next unwind entry then lies straight after.
  if (from_parent == JumpEvidence::ConditionalToStart && !follows) return true;
  return isa.find_jumps(code_in(image, piece.range), parent.range) == JumpEvidence::ToInterior;
}

/// Compilers emit a cold part's unwind entry straight after its parent's, and linkers keep that order.
void join_by_unwind_order(const ElfImage& image, const Isa& isa, std::span<const CodePiece> pieces,
                          std::span<const UnwoundPiece> order, PieceGroups& groups) {
  for (std::size_t i = 1; i < order.size(); ++i) {
    const PieceIndex previous = order[i - 1].index;
    const auto [current, starts_inside_frame] = order[i];
    const CodePiece& piece = pieces[current];
    const bool is_candidate = pieces[previous].kind == CodePiece::Kind::Native && groups.is_head(current) &&
                              may_be_part(piece) && piece.range.start != image.entry_point();
    // A second cold part is accepted only if it starts inside a stack frame, and is not simply the next function. The
    // dynamic loader's trampolines start inside one too.
    const bool may_be_second_part = starts_inside_frame && current != groups.head_of(previous) + 1;
    if (is_candidate && (groups.is_head(previous) || may_be_second_part) &&
        is_part_of(image, isa, piece, starts_inside_frame, pieces[previous], current == previous + 1)) {
      groups.join(current, previous);
    }
  }
}

}  // namespace

std::vector<std::uint32_t> find_parents(const ElfImage& image, const Isa& isa, std::span<const CodePiece> pieces,
                                        std::span<const UnwindEntry> unwind_entries) {
  PieceGroups groups(pieces.size());
  const PartNames names(image, pieces);
  const auto join_by_name = [&](auto find_parent) {
    for (PieceIndex part = 0; part < pieces.size(); ++part) {
      if (!groups.is_head(part)) continue;
      if (const std::optional<PieceIndex> parent = (names.*find_parent)(pieces[part])) groups.join(part, *parent);
    }
  };
  const std::vector<UnwoundPiece> order = in_unwind_order(pieces, unwind_entries);
  join_by_name(&PartNames::certain_parent);
  join_bolt_parts(image, isa, pieces, order, groups);
  join_by_unwind_order(image, isa, pieces, order, groups);
  join_by_name(&PartNames::likely_parent);
  return std::move(groups).heads();
}

}  // namespace cfgprof
