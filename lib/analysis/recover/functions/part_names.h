#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "analysis/recover/functions/code_piece.h"
#include "analysis/recover/functions/piece_groups.h"

namespace cfgprof {

/// Whether the piece has no name, or one that compilers and BOLT give to a part that they split off a function.
bool may_be_part(const CodePiece& piece);

/// Finds the function that a part's name refers to, as `foo.cold` does to `foo`, or to any alias of it.
class PartNames {
 public:
  PartNames(const ElfImage& image, std::span<const CodePiece> pieces);

  /// Absent unless just one function has the name.
  [[nodiscard]] std::optional<PieceIndex> certain_parent(const CodePiece& part) const;
  /// Of several functions, the one in the part's source file, or else the global one.
  [[nodiscard]] std::optional<PieceIndex> likely_parent(const CodePiece& part) const;

 private:
  struct Function {
    std::string_view name;
    std::uint32_t source_file = 0;
    PieceIndex piece = 0;

    friend auto operator<=>(const Function&, const Function&) = default;
  };

  [[nodiscard]] std::span<const Function> candidates_for(const CodePiece& part) const;

  std::vector<Function> functions_;  // only those that a part refers to; sorted
};

}  // namespace cfgprof
