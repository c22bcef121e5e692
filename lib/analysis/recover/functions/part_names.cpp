#include "analysis/recover/functions/part_names.h"

#include <tsl/robin_set.h>

#include <algorithm>

#include "binary/elf/symbols.h"

namespace cfgprof {
namespace {

std::optional<std::string_view> without_part_suffix(std::string_view name) {
  if (name.find('.') == std::string_view::npos) return std::nullopt;
  // GCC writes the first, BOLT the first three, and Clang `.cold`, `.eh` and `.__part.N`.
  for (const std::string_view suffix : {".cold", ".cold.0", ".warm", ".eh"}) {
    if (name.ends_with(suffix)) return name.substr(0, name.size() - suffix.size());
  }
  const std::size_t numbered = name.find(".__part.");
  return numbered == std::string_view::npos ? std::nullopt : std::optional(name.substr(0, numbered));
}

/// "foo" for "foo.cold", and for "foo.cold.cold.0": BOLT takes a compiler's cold part for a function, and may split it.
std::optional<std::string_view> parent_name(const CodePiece& piece) {
  if (piece.kind != CodePiece::Kind::Native) return std::nullopt;
  const std::optional<std::string_view> parent = without_part_suffix(piece.name);
  return parent ? without_part_suffix(*parent).value_or(*parent) : parent;
}

}  // namespace

bool may_be_part(const CodePiece& piece) {
  // GCC 8 and BOLT may name a part "foo.cold.1", but Clang gives that name to an outlined function, which is called.
  return piece.kind == CodePiece::Kind::Native &&
         (piece.name.empty() || parent_name(piece) || piece.name.find(".cold.") != std::string_view::npos);
}

PartNames::PartNames(const ElfImage& image, std::span<const CodePiece> pieces) {
  tsl::robin_set<std::string_view> wanted;
  for (const CodePiece& piece : pieces) {
    if (const std::optional<std::string_view> name = parent_name(piece)) wanted.insert(*name);
  }
  if (wanted.empty()) return;
  for (const CodeSymbol& symbol : read_code_symbols(image)) {
    if (!wanted.contains(symbol.name)) continue;
    const std::optional<std::size_t> piece = index_holding(pieces, symbol.address, &CodePiece::range);
    if (piece && pieces[*piece].kind == CodePiece::Kind::Native)
      functions_.push_back({symbol.name, symbol.source_file, static_cast<PieceIndex>(*piece)});
  }
  std::ranges::sort(functions_);
  // Both symbol tables list an exported function.
  functions_.erase(std::ranges::unique(functions_).begin(), functions_.end());
}

std::span<const PartNames::Function> PartNames::candidates_for(const CodePiece& part) const {
  const std::optional<std::string_view> name = functions_.empty() ? std::nullopt : parent_name(part);
  if (!name) return {};
  const auto found = std::ranges::equal_range(functions_, *name, {}, &Function::name);
  return {found.begin(), found.end()};
}

std::optional<PieceIndex> PartNames::certain_parent(const CodePiece& part) const {
  const std::span<const Function> candidates = candidates_for(part);
  return candidates.size() == 1 ? std::optional(candidates.front().piece) : std::nullopt;
}

std::optional<PieceIndex> PartNames::likely_parent(const CodePiece& part) const {
  const std::span<const Function> candidates = candidates_for(part);
  if (candidates.empty()) return std::nullopt;
  const auto in_file = std::ranges::equal_range(candidates, part.source_file, {}, &Function::source_file);
  return (in_file.empty() ? candidates.front() : in_file.front()).piece;  // a global symbol has the lowest number
}

}  // namespace cfgprof
