#include "analysis/recover/functions/code_piece.h"

#include <elf.h>

#include <algorithm>
#include <tuple>

#include "binary/elf/dynamic_table.h"
#include "binary/elf/go_table.h"
#include "binary/elf/symbols.h"

namespace cfgprof {
namespace {

using Pieces = std::vector<CodePiece>;

constexpr auto kStart = [](const CodePiece& piece) { return piece.range.start; };

bool is_plt(const Section& section) { return section.name.starts_with(".plt") || section.name == ".iplt"; }

/// Sorts ranges, and shortens those that overlap an earlier one.
void make_disjoint(std::vector<ElfRange>& ranges) {
  std::ranges::sort(ranges, {}, &ElfRange::start);
  ElfAddress end{};
  for (ElfRange& range : ranges) {
    range.start = std::max(range.start, end);
    end = range.end = std::max(range.start, range.end);
  }
  std::erase_if(ranges, [](ElfRange range) { return range.size() == 0; });
}

struct CodeAreas {
  std::vector<ElfRange> all;  // the PLTs included
  std::vector<ElfRange> plts;
};

/// Without section headers, only the unwind table distinguishes code from data in the same segment.
CodeAreas areas_by_segments(const ElfImage& image, const Isa& isa, std::span<const UnwindEntry> unwind_entries) {
  ElfRange described = unwind_entries.empty() ? ElfRange{{}, ElfAddress{UINT64_MAX}} : unwind_entries.front().range;
  CodeAreas areas;
  for (const UnwindEntry& entry : unwind_entries) {
    described = {std::min(described.start, entry.range.start), std::max(described.end, entry.range.end)};
    if (entry.starts_inside_frame && isa.looks_like_plt(code_in(image, entry.range))) areas.plts.push_back(entry.range);
  }
  if (raw(image.entry_point()) != 0) described.start = std::min(described.start, image.entry_point());
  for (const LoadSegment& segment : image.segments()) {
    if (!segment.executable) continue;
    const ElfAddress end = segment.address + segment.size;
    const bool holds_headers = raw(segment.offset) == 0;
    areas.all.push_back(holds_headers
                            ? ElfRange{std::max(segment.address, described.start), std::min(end, described.end)}
                            : ElfRange{segment.address, end});
  }
  return areas;
}

CodeAreas find_code_areas(const ElfImage& image, const Isa& isa, std::span<const UnwindEntry> unwind_entries) {
  CodeAreas areas;
  for (const Section& section : image.sections()) {
    if (!section.loaded || !section.executable) continue;
    const ElfRange held{section.range.start,
                        section.range.start + image.size_from(section.range.start, section.range.size())};
    areas.all.push_back(held);
    if (is_plt(section)) areas.plts.push_back(held);
  }
  if (areas.all.empty()) areas = areas_by_segments(image, isa, unwind_entries);
  make_disjoint(areas.all);
  make_disjoint(areas.plts);
  for (ElfRange& area : areas.all) area.end = area.start + image.size_from(area.start, area.size());
  return areas;
}

/// Orders the aliases of one address, the best known first: fewest leading underscores, then shortest.
auto alias_rank(const CodePiece& piece) {
  return std::tuple(piece.name.empty(), piece.kind == CodePiece::Kind::Go, piece.name.find_first_not_of('_'),
                    piece.source_file != 0, piece.name.size(), piece.name);
}

/// Leaves one of the sorted pieces for each start, with the best name and the longest size.
void merge_aliases(Pieces& pieces) {
  std::size_t kept = 0;
  for (const CodePiece& piece : pieces) {
    if (kept == 0 || pieces[kept - 1].range.start != piece.range.start) {
      pieces[kept++] = piece;
      continue;
    }
    CodePiece& first = pieces[kept - 1];
    const ElfAddress end = std::max(first.range.end, piece.range.end);
    const CodePiece::Kind kind = std::max(first.kind, piece.kind);
    if (!piece.name.empty() && alias_rank(piece) < alias_rank(first)) first = piece;
    first.range.end = end;
    first.kind = kind;
  }
  pieces.resize(kept);
}

/// A symbol inside a piece begins a new piece, as for a second entry point. A start without a name is only another
/// unwind entry of the same function, and does not.
void resolve_overlaps(Pieces& pieces) {
  std::size_t kept = 0;
  for (CodePiece piece : pieces) {
    if (kept != 0 && pieces[kept - 1].range.contains(piece.range.start)) {
      ElfRange& outer = pieces[kept - 1].range;
      piece.range.end = std::max(outer.end, piece.range.end);
      outer.end = piece.name.empty() ? piece.range.end : piece.range.start;
      if (piece.name.empty()) continue;
    }
    pieces[kept++] = piece;
  }
  pieces.resize(kept);
}

/// The pieces that symbols, unwind entries and headers describe, outside the PLTs. A piece is empty if only its start
/// is known.
Pieces pieces_from_tables(const ElfImage& image, const Isa& isa, const Relocations& relocations,
                          std::span<const UnwindEntry> unwind_entries, const CodeAreas& areas) {
  Pieces pieces;
  const auto add = [&](const CodeSymbol& symbol, CodePiece::Kind kind) {
    const std::optional<std::size_t> area = index_holding(areas.all, symbol.address);
    if (!area || index_holding(areas.plts, symbol.address)) return;
    const ElfAddress end = symbol.address + std::min(symbol.size, areas.all[*area].end - symbol.address);
    pieces.push_back({{symbol.address, end}, symbol.name, symbol.source_file, kind});
  };
  const std::vector<CodeSymbol> symbols = read_code_symbols(image);
  pieces.reserve(symbols.size() + unwind_entries.size() + 3);
  for (const CodeSymbol& symbol : symbols) add(symbol, CodePiece::Kind::Native);
  for (const CodeSymbol& symbol : read_go_functions(image, isa, relocations)) add(symbol, CodePiece::Kind::Go);
  for (const UnwindEntry& entry : unwind_entries) {
    add({.address = entry.range.start, .size = entry.range.size()}, CodePiece::Kind::Native);
  }
  add({.address = image.entry_point()}, CodePiece::Kind::Native);
  for (const int tag : {DT_INIT, DT_FINI}) {
    if (const auto address = dynamic_value(image, tag)) add({.address = ElfAddress{*address}}, CodePiece::Kind::Native);
  }
  std::ranges::stable_sort(pieces, {}, kStart);
  merge_aliases(pieces);
  return pieces;
}

std::string_view name_bound_to(ElfAddress slot, const Relocations& relocations, std::span<const CodePiece> pieces) {
  const std::optional<SlotBinding> binding = relocations.binding_at(slot);
  if (!binding) return {};
  if (!binding->symbol.empty() || !binding->definition) return binding->symbol;
  const std::optional<std::size_t> resolver = index_holding(pieces, *binding->definition, &CodePiece::range);
  return resolver ? pieces[*resolver].name : std::string_view{};
}

void add_plt_stubs(const ElfImage& image, const Isa& isa, const Relocations& relocations, const CodeAreas& areas,
                   Pieces& pieces) {
  Pieces stubs;
  for (const ElfRange plt : areas.plts) {
    for (const PltStub& stub : isa.split_plt(code_in(image, plt))) {
      stubs.push_back({.range = stub.range,
                       .name = stub.slot ? name_bound_to(*stub.slot, relocations, pieces) : std::string_view{},
                       .kind = CodePiece::Kind::PltStub});
    }
  }
  const auto middle = pieces.insert(pieces.end(), stubs.begin(), stubs.end());
  std::ranges::inplace_merge(pieces, middle, {}, kStart);
  for (std::size_t i = 1; i < pieces.size(); ++i) {
    pieces[i - 1].range.end = std::min(pieces[i - 1].range.end, pieces[i].range.start);
  }
}

}  // namespace

ListedCode find_listed_code(const ElfImage& image, const Isa& isa, const Relocations& relocations,
                            std::span<const UnwindEntry> unwind_entries) {
  const CodeAreas areas = find_code_areas(image, isa, unwind_entries);
  Pieces pieces = pieces_from_tables(image, isa, relocations, unwind_entries, areas);
  resolve_overlaps(pieces);
  add_plt_stubs(image, isa, relocations, areas, pieces);
  return {areas.all, std::move(pieces)};
}

std::vector<CodePiece> named_code_pieces(std::span<const NamedFunction> functions, bool can_decode) {
  std::vector<CodePiece> pieces;
  pieces.reserve(functions.size());
  for (const NamedFunction& function : functions) {
    const ElfAddress start{raw(function.start)};
    const std::uint64_t size = function.code ? function.code->bytes.size() : 0;
    const bool has_code = can_decode && size > 0 && size <= kFunctionSlotBytes;
    pieces.push_back({.range = {start, start + (has_code ? size : kFunctionSlotBytes)},
                      .name = function.name,
                      .kind = has_code ? CodePiece::Kind::Compiled : CodePiece::Kind::NameOnly});
  }
  return pieces;
}

}  // namespace cfgprof
