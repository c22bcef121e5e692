#include "analysis/recover/cold_parts.h"

#include <tsl/robin_map.h>

#include <numeric>

namespace cfgprof {
namespace {

using Parents = std::vector<std::uint32_t>;

constexpr std::uint64_t kMaxPaddingBetweenParts = 64;

/// "foo" for "foo.cold", and for the names that Clang gives the sections of a split function.
std::optional<std::string_view> parent_name(std::string_view name) {
  for (const std::string_view suffix : {".cold", ".eh"}) {
    if (name.ends_with(suffix)) return name.substr(0, name.size() - suffix.size());
  }
  const std::size_t numbered = name.find(".__part.");
  return numbered == std::string_view::npos ? std::nullopt : std::optional(name.substr(0, numbered));
}

/// GCC 8 names a cold part "foo.cold.1", but Clang gives that name to an outlined function, which is called.
bool may_be_part(const CodePiece& piece) {
  return piece.kind == CodePiece::Kind::Native &&
         (piece.name.empty() || parent_name(piece.name) || piece.name.find(".cold.") != std::string_view::npos);
}

bool is_part_of(const ElfImage& image, const Isa& isa, const CodePiece& piece, const UnwindEntry& entry,
                const CodePiece& parent, bool is_next_piece) {
  const bool follows = is_next_piece && piece.range.start - parent.range.end < kMaxPaddingBetweenParts;
  if (entry.starts_inside_frame && !follows) return true;
  const bool is_next_function =
      follows && !entry.starts_inside_frame && raw(piece.range.start) % isa.traits().function_alignment == 0;
  if (is_next_function) return false;
  const JumpEvidence from_parent = isa.find_jumps(code_in(image, parent.range), piece.range);
  if (from_parent == JumpEvidence::None) return false;
  if (from_parent == JumpEvidence::ToInterior || entry.starts_inside_frame) return true;
  // Clang makes conditional tail calls too, but the function with the next unwind entry then lies straight after.
  if (from_parent == JumpEvidence::ConditionalToStart && !follows) return true;
  return isa.find_jumps(code_in(image, piece.range), parent.range) == JumpEvidence::ToInterior;
}

/// Compilers emit a cold part's unwind entry straight after its parent's, and linkers keep that order.
void join_by_unwind_order(const ElfImage& image, const Isa& isa, std::span<const CodePiece> pieces,
                          std::span<const UnwindEntry> unwind_entries, Parents& parents) {
  std::vector<bool> visited(pieces.size());
  std::optional<std::size_t> previous;
  for (const UnwindEntry& entry : unwind_entries) {
    const std::optional<std::size_t> current = index_holding(pieces, entry.range.start, &CodePiece::range);
    if (!current || visited[*current] || pieces[*current].range.start != entry.range.start) continue;
    visited[*current] = true;
    const CodePiece& piece = pieces[*current];
    const bool is_candidate = previous && may_be_part(piece) && piece.range.start != image.entry_point();
    // A second cold part is accepted only if it starts inside a stack frame.
    if (is_candidate && (parents[*previous] == *previous || entry.starts_inside_frame) &&
        is_part_of(image, isa, piece, entry, pieces[*previous], *current == *previous + 1)) {
      parents[*current] = parents[*previous];
    }
    previous = piece.kind == CodePiece::Kind::Native ? current : std::nullopt;
  }
}

struct ScopedName {
  std::string_view name;
  std::uint32_t source_file = 0;

  friend bool operator==(const ScopedName&, const ScopedName&) = default;
};

struct HashScopedName {
  std::size_t operator()(const ScopedName& key) const {
    return std::hash<std::string_view>{}(key.name) + (key.source_file * std::size_t{0x9e3779b97f4a7c15});
  }
};

/// Static functions may share a name, so a part's parent is sought in its own source file first.
void join_by_name(std::span<const CodePiece> pieces, Parents& parents) {
  constexpr std::uint32_t kAnyFile = UINT32_MAX;
  std::vector<std::pair<std::uint32_t, std::string_view>> unjoined_parts;
  for (std::uint32_t i = 0; i < pieces.size(); ++i) {
    if (parents[i] != i || pieces[i].kind != CodePiece::Kind::Native) continue;
    if (const std::optional<std::string_view> name = parent_name(pieces[i].name)) unjoined_parts.emplace_back(i, *name);
  }
  if (unjoined_parts.empty()) return;

  tsl::robin_map<ScopedName, std::uint32_t, HashScopedName> functions;
  for (std::uint32_t i = 0; i < pieces.size(); ++i) {
    if (pieces[i].kind != CodePiece::Kind::Native || may_be_part(pieces[i])) continue;
    for (const std::uint32_t file : {pieces[i].source_file, kAnyFile}) functions.try_emplace({pieces[i].name, file}, i);
  }
  for (const auto& [part, name] : unjoined_parts) {
    for (const std::uint32_t file : {pieces[part].source_file, 0U, kAnyFile}) {
      const auto found = functions.find({name, file});
      if (found == functions.end()) continue;
      parents[part] = found->second;
      break;
    }
  }
}

}  // namespace

Parents find_parents(const ElfImage& image, const Isa& isa, std::span<const CodePiece> pieces,
                     std::span<const UnwindEntry> unwind_entries) {
  Parents parents(pieces.size());
  std::iota(parents.begin(), parents.end(), 0);
  join_by_unwind_order(image, isa, pieces, unwind_entries, parents);
  join_by_name(pieces, parents);
  // A part that was joined by name may have had another joined to it by order.
  for (std::uint32_t& parent : parents) parent = parents[parent];
  return parents;
}

}  // namespace cfgprof
