#include "analysis/recover/functions/cold_parts.h"

#include "analysis/recover/functions/bolt_parts.h"
#include "analysis/recover/functions/part_names.h"

namespace cfgprof {
namespace {

constexpr std::uint64_t kMaxPaddingBetweenParts = 64;

std::vector<UnwoundPiece> in_unwind_order(std::span<const CodePiece> pieces, std::span<const UnwindEntry> entries) {
  std::vector<UnwoundPiece> order;
  std::vector<bool> listed(pieces.size());
  for (const UnwindEntry& entry : entries) {
    // Most follow the one before, which saves a search.
    const std::size_t next = order.empty() ? 0 : order.back().index + 1;
    const bool is_next = next < pieces.size() && pieces[next].range.start == entry.range.start;
    const std::optional<std::size_t> piece =
        is_next ? next : index_holding(pieces, entry.range.start, &CodePiece::range);
    if (!piece || listed[*piece] || pieces[*piece].range.start != entry.range.start) continue;
    listed[*piece] = true;
    order.push_back({static_cast<PieceIndex>(*piece), entry.starts_inside_frame});
  }
  return order;
}

bool follows(std::span<const CodePiece> pieces, PieceIndex piece, PieceIndex previous) {
  return piece == previous + 1 && pieces[piece].range.start - pieces[previous].range.end < kMaxPaddingBetweenParts;
}

/// Compilers emit a cold part's unwind entry straight after its parent's, and linkers keep that order.
bool may_be_part_of(const ElfImage& image, const Isa& isa, std::span<const CodePiece> pieces, UnwoundPiece current,
                    PieceIndex previous) {
  const CodePiece& piece = pieces[current.index];
  const bool is_next_function = follows(pieces, current.index, previous) && !current.starts_inside_frame &&
                                raw(piece.range.start) % isa.traits().function_alignment == 0;
  return !is_next_function && pieces[previous].kind == CodePiece::Kind::Native && may_be_part(piece) &&
         piece.range.start != image.entry_point();
}

bool is_part_of(const ElfImage& image, const Isa& isa, std::span<const CodePiece> pieces, UnwoundPiece current,
                PieceIndex previous) {
  const ElfRange piece = pieces[current.index].range;
  const ElfRange parent = pieces[previous].range;
  const bool is_next = follows(pieces, current.index, previous);
  if (current.starts_inside_frame && !is_next) return true;
  const JumpEvidence from_parent = isa.find_jumps(code_in(image, parent), piece);
  if (from_parent == JumpEvidence::None) return false;
  if (from_parent == JumpEvidence::ToInterior || current.starts_inside_frame) return true;
  // Clang makes conditional tail calls too, but the function with the next unwind entry then lies straight after.
  if (from_parent == JumpEvidence::ConditionalToStart && !is_next) return true;
  return isa.find_jumps(code_in(image, piece), parent) == JumpEvidence::ToInterior;
}

}  // namespace

ColdParts::ColdParts(std::size_t piece_count) : groups_(piece_count), family_of_(piece_count) {}

ColdParts::ColdParts(const ElfImage& image, const Isa& isa, std::span<const CodePiece> pieces,
                     std::span<const UnwindEntry> unwind_entries)
    : isa_(&isa), groups_(pieces.size()), family_of_(pieces.size()) {
  const PartNames names(image, pieces);
  std::vector<std::pair<PieceIndex, PieceIndex>> likely_parents;
  for (PieceIndex part = 0; part < pieces.size(); ++part) {
    if (const std::optional<PieceIndex> parent = names.certain_parent(pieces[part])) {
      if (groups_.is_head(part)) groups_.join(part, *parent);
    } else if (const std::optional<PieceIndex> likely = names.likely_parent(pieces[part])) {
      likely_parents.emplace_back(part, *likely);
    }
  }
  const std::vector<UnwoundPiece> order = in_unwind_order(pieces, unwind_entries);
  join_bolt_parts(image, isa, pieces, order, groups_);

  PieceGroups related = groups_;
  std::vector<Doubt> doubts;
  for (std::size_t i = 1; i < order.size(); ++i) {
    if (!groups_.is_head(order[i].index) || !may_be_part_of(image, isa, pieces, order[i], order[i - 1].index)) continue;
    doubts.push_back({order[i], order[i - 1].index});
    related.join(order[i].index, order[i - 1].index);
  }
  for (const auto& [part, parent] : likely_parents) related.join(part, parent);

  for (PieceIndex piece = 0; piece < pieces.size(); ++piece) {
    if (related.is_head(piece)) continue;
    Family*& family = family_of_[related.head_of(piece)];
    if (family == nullptr) family = families_.emplace_back(std::make_unique<Family>()).get();
    family_of_[piece] = family;
  }
  for (PieceIndex piece = 0; piece < pieces.size(); ++piece) {
    if (family_of_[piece] != nullptr) family_of_[piece]->members.push_back(piece);
  }
  for (const Doubt& doubt : doubts) family_of_[doubt.previous]->doubts.push_back(doubt);
  for (const auto& link : likely_parents) {
    if (Family* family = family_of_[link.first]) family->likely_parents.push_back(link);
  }
}

void ColdParts::settle(const ElfImage& image, std::span<const CodePiece> pieces, Family& family) const {
  for (const auto& [current, previous] : family.doubts) {
    // A second cold part is accepted only if it starts inside a stack frame, and is not simply the next function. The
    // dynamic loader's trampolines start inside one too.
    const bool may_be_second_part = current.starts_inside_frame && current.index != groups_.head_of(previous) + 1;
    if (groups_.is_head(current.index) && (groups_.is_head(previous) || may_be_second_part) &&
        is_part_of(image, *isa_, pieces, current, previous)) {
      groups_.join(current.index, previous);
    }
  }
  for (const auto& [part, parent] : family.likely_parents) {
    if (groups_.is_head(part)) groups_.join(part, parent);
  }
  for (const PieceIndex member : family.members)
    family.parts_by_head[groups_.head_of(member)].push_back(pieces[member].range);
}

PieceIndex ColdParts::head_of(const ElfImage& image, std::span<const CodePiece> pieces, PieceIndex piece) const {
  Family* const family = family_of_[piece];
  if (family == nullptr) return piece;
  std::call_once(family->is_settled, [&] { settle(image, pieces, *family); });
  return groups_.settled_head_of(piece);
}

std::span<const ElfRange> ColdParts::parts_of(std::span<const CodePiece> pieces, PieceIndex head) const {
  const Family* const family = family_of_[head];
  if (family == nullptr) return {&pieces[head].range, 1};
  return family->parts_by_head.at(head);
}

}  // namespace cfgprof
