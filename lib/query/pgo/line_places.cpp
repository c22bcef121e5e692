#include "query/pgo/line_places.h"

#include <algorithm>
#include <tuple>

#include "base/numbering.h"
#include "graph/line_counter.h"
#include "model/code/probe_table.h"

namespace cfgprof {
namespace {

/// Clang packs several numbers into a discriminator, each in 1, 7 or 14 bits. This removes and returns the lowest.
std::uint32_t take_component(std::uint32_t& packed) {
  const std::uint32_t bits = packed >> 1;
  if ((packed & 1) != 0) {
    packed = bits;
    return 0;
  }
  const bool is_long = (bits & 0x20) != 0;
  packed >>= is_long ? 14 : 7;
  return (bits & 0x1f) | (is_long ? (bits >> 1) & 0xfe0 : 0);
}

struct Discriminator {
  std::uint32_t base = 0;
  std::uint32_t repeats = 1;  // source iterations for each execution, in an unrolled or vectorised loop
  std::uint32_t copy = 0;     // tells apart the copies that unrolling makes of a line, even within one block
};

Discriminator decode(std::uint32_t packed, LineDialect dialect) {
  if (dialect == LineDialect::Gcc) return {.base = packed & 0xffff};
  if (dialect == LineDialect::Gcc16) {
    return {.base = packed & 0xff, .repeats = std::max((packed >> 8) & 0x7f, 1U), .copy = packed >> 15};
  }
  const std::uint32_t base = take_component(packed);
  return {.base = base, .repeats = std::max(take_component(packed), 1U)};
}

class LinePlacer {
 public:
  LinePlacer(const FunctionProfile& function, LineDialect dialect)
      : function_(function), source_(function.source), dialect_(dialect) {}

  LinePlaces run() && {
    places_.line_of.resize(function_.cfg.instructions.size());
    if (!find_outermost()) return {};
    for (const SourcePosition& position : source_.positions) scope_of_.push_back(scope_for(position));
    for (std::size_t block = 0; block < function_.blocks.size(); ++block) add_block(block_id(block));
    count();
    return std::move(places_);
  }

 private:
  /// Adds the scope of the function that holds the first instruction with a position. False if it has no declaration.
  bool find_outermost() {
    const Cfg& cfg = function_.cfg;
    for (std::size_t i = cfg.block(cfg.entry).first_instruction; i < cfg.instructions.size(); ++i) {
      const SourcePosition* at = source_.outermost(i);
      if (at == nullptr) continue;
      places_.scopes.push_back({.function = &source_.functions[at->function]});
      depths_.push_back(0);
      return is_declared(source_.functions[at->function]);
    }
    return false;
  }

  static bool is_declared(const SourceFunction& function) {
    return function.line != 0 && !function.linkage_name.empty();
  }

  /// Both compilers let the line offset wrap around at 16 bits.
  [[nodiscard]] Place place_of(const SourcePosition& at) const {
    return {static_cast<std::uint16_t>(at.line - source_.functions[at.function].line),
            decode(at.discriminator, dialect_).base};
  }

  std::optional<std::uint32_t> scope_for(const SourcePosition& at) {
    const SourceFunction& function = source_.functions[at.function];
    if (!at.inlined_at) return &function == places_.scopes.front().function ? std::optional(0U) : std::nullopt;
    const std::optional<std::uint32_t> parent = scope_of_[*at.inlined_at];
    if (!parent || depths_[*parent] == kMaxInlineDepth || !is_declared(function)) return std::nullopt;
    const Place call = place_of(source_.positions[*at.inlined_at]);
    // GCC splits a function in two, and can inline the part again. It shows as a call at the function's declaration.
    if (dialect_ != LineDialect::Clang && &function == places_.scopes[*parent].function && call.number == 0)
      return parent;
    const auto [scope, is_new] = scopes_({*parent, call, at.function});
    if (is_new) {
      places_.scopes.push_back({.function = &function, .parent = parent, .call = call});
      depths_.push_back(depths_[*parent] + 1);
    }
    return scope;
  }

  void add_block(BlockId id) {
    const Block& block = function_.cfg.block(id);
    const double count = function_.blocks[index_of(id)].count.to_double();
    for (std::size_t i = block.first_instruction; i < block.first_instruction + block.instruction_count; ++i) {
      const SourcePosition* at = source_.innermost(i);
      // Skip padding, which has the line of the instruction before it.
      if (at == nullptr || function_.cfg.instructions[i].kind == InstructionKind::Nop) continue;
      const std::optional<std::uint32_t> scope = scope_of_[at - source_.positions.data()];
      if (!scope) continue;
      places_.scopes[*scope].instructions += count;
      if (at->line == 0) continue;
      const auto [line, is_new] = lines_({*scope, place_of(*at)});
      if (is_new) {
        places_.lines.push_back({.scope = *scope, .place = place_of(*at)});
        sites_.emplace_back();
      }
      places_.line_of[i] = line;
      const Discriminator discriminator = decode(at->discriminator, dialect_);
      const double runs = count * discriminator.repeats;
      std::vector<LineSite>& sites = sites_[line][discriminator.copy];
      if (sites.empty() || sites.back().block != id) sites.push_back({id});
      sites.back().count = std::max(sites.back().count, runs);
    }
  }

  void count() {
    LineCounter counter(function_);
    std::vector<std::optional<Place>> first_places(places_.scopes.size());
    const auto note_start = [&](std::uint32_t scope, Place place, double count) {
      if (first_places[scope] && *first_places[scope] <= place) return;
      first_places[scope] = place;
      places_.scopes[scope].entries = count;
    };
    for (std::size_t index = 0; index < places_.lines.size(); ++index) {
      LinePlaces::Line& line = places_.lines[index];
      for (const auto& [copy, sites] : sites_[index]) line.count += counter.runs_of(sites);
      note_start(line.scope, line.place, line.count);
    }
    for (std::size_t index = places_.scopes.size(); index-- > 0;) {
      const LinePlaces::Scope& scope = places_.scopes[index];
      if (!scope.parent) continue;
      places_.scopes[*scope.parent].instructions += scope.instructions;
      note_start(*scope.parent, scope.call, scope.entries);
    }
  }

  const FunctionProfile& function_;
  const SourceMap& source_;
  LineDialect dialect_;
  LinePlaces places_;
  std::vector<std::optional<std::uint32_t>> scope_of_;                 // for each position
  std::vector<std::uint32_t> depths_;                                  // for each scope
  std::vector<std::map<std::uint32_t, std::vector<LineSite>>> sites_;  // for each line, by copy
  Numbering<std::tuple<std::uint32_t, Place, std::uint32_t>> scopes_{1};
  Numbering<std::pair<std::uint32_t, Place>> lines_{0};
};

}  // namespace

LinePlaces place_lines(const FunctionProfile& function, LineDialect dialect) {
  return LinePlacer(function, dialect).run();
}

}  // namespace cfgprof
