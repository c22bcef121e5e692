#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "analysis/recover/functions/code_piece.h"
#include "analysis/recover/functions/piece_groups.h"

namespace cfgprof {

/// Which pieces are parts of one function. In a stripped file only their code can tell, and reading all of that is
/// slow. So the pieces that may belong together form a family, which is settled when one of them is first asked for.
///
/// Thread-safe. Every call must pass the same image and pieces.
class ColdParts {
 public:
  ColdParts() : ColdParts(0) {}
  /// Each piece is a function of its own.
  explicit ColdParts(std::size_t piece_count);
  ColdParts(const ElfImage& image, const Isa& isa, std::span<const CodePiece> pieces,
            std::span<const UnwindEntry> unwind_entries);

  /// The piece that its function begins with.
  [[nodiscard]] PieceIndex head_of(const ElfImage& image, std::span<const CodePiece> pieces, PieceIndex piece) const;
  /// One piece of its family, the same for all of them. This settles nothing.
  [[nodiscard]] PieceIndex first_relative_of(PieceIndex piece) const {
    return family_of_[piece] == nullptr ? piece : family_of_[piece]->members.front();
  }
  /// By address. `head` must have come from `head_of`.
  [[nodiscard]] std::span<const ElfRange> parts_of(std::span<const CodePiece> pieces, PieceIndex head) const;

 private:
  /// A piece that may be a part of the one whose unwind entry comes just before its own.
  struct Doubt {
    UnwoundPiece piece;
    PieceIndex previous = 0;
  };

  struct Family {
    std::vector<PieceIndex> members;                                // by address
    std::vector<Doubt> doubts;                                      // in the order of the unwind entries
    std::vector<std::pair<PieceIndex, PieceIndex>> likely_parents;  // for the pieces that are still heads after those
    std::once_flag is_settled;
    std::map<PieceIndex, std::vector<ElfRange>> parts_by_head;
  };

  void settle(const ElfImage& image, std::span<const CodePiece> pieces, Family& family) const;

  const Isa* isa_ = nullptr;
  // Settling a family changes only what belongs to it.
  mutable PieceGroups groups_;
  std::vector<std::unique_ptr<Family>> families_;
  std::vector<Family*> family_of_;  // for each piece; null if it is surely a whole function
};

}  // namespace cfgprof
