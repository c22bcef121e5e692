#include "analysis/recover/functions/bolt_parts.h"

#include <algorithm>
#include <tuple>

#include "analysis/recover/functions/part_names.h"

namespace cfgprof {
namespace {

bool is_written_by_bolt(const ElfImage& image) {
  return std::ranges::any_of(image.sections(), [](const Section& section) {
    return section.name.starts_with(".bolt.") || section.name == ".note.bolt_info";
  });
}

/// The sections of the code that BOLT may have rewritten, by address. It renames the input's `.text` if it moves code.
std::vector<ElfRange> rewritten_sections(const ElfImage& image) {
  std::vector<ElfRange> ranges;
  for (const Section& section : image.sections()) {
    if (section.executable && (section.name.starts_with(".text") || section.name == ".bolt.text"))
      ranges.push_back(section.range);
  }
  std::ranges::sort(ranges, {}, &ElfRange::start);
  return ranges;
}

/// Each `join_*` method applies one kind of evidence, and they run from the strongest to the weakest.
class BoltPartJoiner {
 public:
  BoltPartJoiner(const ElfImage& image, const Isa& isa, std::span<const CodePiece> pieces,
                 std::span<const UnwoundPiece> unwind_order, PieceGroups& groups)
      : image_(image), isa_(isa), pieces_(pieces), groups_(groups), facts_(pieces.size()) {
    const std::vector<ElfRange> sections = rewritten_sections(image);
    for (const auto [piece, starts_inside_frame] : unwind_order) {
      const std::optional<std::size_t> section = index_holding(sections, pieces[piece].range.start);
      if (!section) continue;
      facts_[piece] = {.position = static_cast<std::uint32_t>(rewritten_.size()),
                       .section = static_cast<std::uint32_t>(*section),
                       .may_be_part = may_be_part(pieces[piece]) && pieces[piece].range.start != image.entry_point(),
                       .starts_inside_frame = starts_inside_frame};
      rewritten_.push_back(piece);
    }
  }

  void run() {
    if (std::ranges::none_of(rewritten_, [&](PieceIndex piece) { return is_in_doubt(piece); })) return;
    for (const PieceIndex piece : rewritten_) decode(piece);
    for (const Jump& jump : jumps_) join_if_into_middle(jump);
    for (const Jump& jump : jumps_) join_if_no_tail_call(jump);
    join_by_unwind_order();
  }

 private:
  struct Facts {
    std::uint32_t position = 0;  // in `rewritten_`
    std::uint32_t section = 0;
    bool may_be_part = false;  // its name allows that, and nothing calls it
    bool starts_inside_frame = false;
    bool has_exit = false;  // a return, or a jump that may leave it
    bool has_switch = false;
  };

  /// A direct jump from one piece to another.
  struct Jump {
    PieceIndex from = 0;
    PieceIndex to = 0;
    bool to_start = false;
  };

  [[nodiscard]] bool is_in_doubt(PieceIndex piece) const { return facts_[piece].may_be_part && groups_.is_head(piece); }

  void decode(PieceIndex piece) {
    const CodeView code = code_in(image_, pieces_[piece].range);
    Facts& facts = facts_[piece];
    DecodedInstruction before;
    for (std::size_t offset = 0; offset < code.bytes.size(); offset += before.instruction.length) {
      const DecodedInstruction next = isa_.decode(code.bytes.subspan(offset), code.start + offset);
      if (next.is_direct_jump() || next.kind() == InstructionKind::Call) note_transfer(piece, next);
      facts.has_exit |= next.kind() == InstructionKind::Return || next.kind() == InstructionKind::IndirectJump;
      facts.has_switch |= isa_.looks_like_switch(before, next);
      before = next;
    }
  }

  void note_transfer(PieceIndex from, const DecodedInstruction& transfer) {
    if (pieces_[from].range.contains(transfer.target())) return;
    const std::optional<std::size_t> to = index_holding(pieces_, transfer.target(), &CodePiece::range);
    facts_[from].has_exit |= !transfer.is_call();
    if (!to) return;
    const bool to_start = transfer.target() == pieces_[*to].range.start;
    if (transfer.is_call()) {
      facts_[*to].may_be_part &= !to_start;
    } else {
      jumps_.push_back({from, static_cast<PieceIndex>(*to), to_start});
    }
  }

  /// Either end of such a jump may be the part. BOLT writes a function's unwind entry before those of its parts.
  void join_if_into_middle(const Jump& jump) {
    if (jump.to_start) return;
    const auto likeness_to_part = [&](PieceIndex piece) {
      return std::tuple(facts_[piece].may_be_part, facts_[piece].starts_inside_frame, facts_[piece].position);
    };
    PieceIndex parent = groups_.head_of(jump.from);
    PieceIndex part = groups_.head_of(jump.to);
    if (likeness_to_part(part) < likeness_to_part(parent)) std::swap(part, parent);
    if (is_in_doubt(part)) groups_.join(part, parent);
  }

  /// A tail call leaves no frame behind, and compilers make none to a function that never returns.
  void join_if_no_tail_call(const Jump& jump) {
    const Facts& target = facts_[jump.to];
    if (is_in_doubt(jump.to) && (target.starts_inside_frame || !target.has_exit)) groups_.join(jump.to, jump.from);
  }

  /// What BOLT splits off a function comes next in the unwind table, but lies in another section.
  void join_by_unwind_order() {
    constexpr std::uint32_t kMaxPartsOfFunction = 3;  // hot, cold and warm
    std::vector<bool> is_jumped_to(pieces_.size());
    for (const Jump& jump : jumps_) {
      if (facts_[jump.to].position - facts_[groups_.head_of(jump.from)].position < kMaxPartsOfFunction)
        is_jumped_to[jump.to] = true;
    }
    for (std::size_t i = 1; i < rewritten_.size(); ++i) {
      const PieceIndex piece = rewritten_[i];
      const Facts& parent = facts_[groups_.head_of(rewritten_[i - 1])];
      const bool is_set_apart = facts_[piece].section > parent.section && i - parent.position < kMaxPartsOfFunction;
      if (is_in_doubt(piece) && is_set_apart && (is_jumped_to[piece] || parent.has_switch))
        groups_.join(piece, rewritten_[i - 1]);
    }
  }

  const ElfImage& image_;
  const Isa& isa_;
  std::span<const CodePiece> pieces_;
  PieceGroups& groups_;
  std::vector<Facts> facts_;           // for each piece
  std::vector<PieceIndex> rewritten_;  // in the order of their unwind entries
  std::vector<Jump> jumps_;
};

}  // namespace

void join_bolt_parts(const ElfImage& image, const Isa& isa, std::span<const CodePiece> pieces,
                     std::span<const UnwoundPiece> unwind_order, PieceGroups& groups) {
  if (is_written_by_bolt(image)) BoltPartJoiner(image, isa, pieces, unwind_order, groups).run();
}

}  // namespace cfgprof
