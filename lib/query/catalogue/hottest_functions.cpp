#include "query/catalogue/hottest_functions.h"

#include <algorithm>
#include <unordered_map>

#include "model/code/named_function.h"

namespace cfgprof {
namespace {

bool is_in_one_function(const Program& program, const RangeRow& range) {
  if (range.start == range.end) return true;
  const std::optional<ElfAddress> start = to_elf_address(program.image().segments(), range.start);
  const std::optional<ListedPlace> listed = start ? program.listed_place_of(*start) : std::nullopt;
  if (listed) return listed->piece.contains(*start + (range.end - range.start));
  // A named function begins its slot, so a range that starts outside it stays outside.
  return program.image().named_functions() && slot_holding(range.start) == slot_holding(range.end);
}

/// The build's samples, of which those in one function may have been summed into a tick at any of its offsets.
Result<Evidence> summed_samples(const Catalogue& catalogue, const StoredBuild& build, const Program& program) {
  ASSIGN_OR_RETURN(Evidence evidence,
                   catalogue.database()->sample_sums(catalogue.query().selection, build.summary.module.identity));
  std::vector<FileRange> mixed;
  for (EvidenceGroup& group : evidence.groups) {
    group.ticks.reserve(group.ticks.size() + group.ranges.size());
    for (const RangeRow& range : std::exchange(group.ranges, {})) {
      if (!is_in_one_function(program, range)) mixed.push_back({range.start, range.end + 1});
      group.ticks.push_back({.at = {range.module, range.start}, .tally = range.tally});
    }
  }
  if (mixed.empty()) return evidence;
  // The sums are only a cache. Where one spans several functions, the samples themselves take its place.
  const CodePart part = part_of(build, std::move(mixed));
  for (EvidenceGroup& group : evidence.groups)
    std::erase_if(group.ticks, [&](const TickRow& tick) { return part.holds(tick.at.offset); });
  ASSIGN_OR_RETURN(Evidence exact, catalogue.evidence_in(part, EvidenceDetail::SamplesOnly));
  std::ranges::move(exact.groups, std::back_inserter(evidence.groups));
  return evidence;
}

/// The `count`th greatest; 0 if there are fewer.
double least_of_greatest(std::vector<double> shares, std::size_t count) {
  if (shares.size() < count) return 0;
  const auto last = shares.begin() + static_cast<std::ptrdiff_t>(count - 1);
  std::ranges::nth_element(shares, last, std::greater());
  return *last;
}

/// Removes the samples of the families of pieces that cannot hold one of the hottest functions. A function has no more
/// time than its family, and each family has a function with at least the time of its hottest piece.
void remove_cold_families(const Catalogue& catalogue, const Program& program, std::size_t count, Evidence& evidence) {
  struct Family {
    double share = 0;
    double hottest_piece = 0;
  };
  constexpr PieceIndex kUnlisted = UINT32_MAX;
  std::unordered_map<PieceIndex, Family> families;
  std::unordered_map<std::uint64_t, double> pieces;
  std::vector<const Family*> family_of_row;
  for (const EvidenceGroup& group : evidence.groups) {
    for (const TickRow& tick : group.ticks) {
      const std::optional<ElfAddress> address = to_elf_address(program.image().segments(), tick.at.offset);
      const std::optional<ListedPlace> place = address ? program.listed_place_of(*address) : std::nullopt;
      const double share = tick.role == TickRole::Sample ? catalogue.share_of(group.source, tick.tally.weight) : 0;
      Family& family = families[place ? place->family : kUnlisted];
      family.share += share;
      if (place) family.hottest_piece = std::max(family.hottest_piece, pieces[raw(place->piece.start)] += share);
      family_of_row.push_back(&family);
    }
  }
  std::vector<double> sure_shares;
  sure_shares.reserve(families.size());
  for (const auto& [index, family] : families) sure_shares.push_back(family.hottest_piece);
  constexpr double kRounding = 1e-9;
  const double needed = least_of_greatest(std::move(sure_shares), count) * (1 - kRounding);
  auto family = family_of_row.begin();
  for (EvidenceGroup& group : evidence.groups) {
    std::vector<TickRow> kept;
    for (const TickRow& tick : group.ticks) {
      if ((*family++)->share >= needed) kept.push_back(tick);
    }
    group.ticks = std::move(kept);
  }
}

}  // namespace

Result<TimeByFunction> hottest_functions(const Catalogue& catalogue, const StoredBuild& build, const Program& program,
                                         std::size_t count) {
  ASSIGN_OR_RETURN(Evidence evidence, summed_samples(catalogue, build, program));
  // Named functions need no decoding, and a JIT's are listed by their names, which several may share.
  if (count != 0 && !program.image().named_functions()) remove_cold_families(catalogue, program, count, evidence);
  TimeByFunction times = time_by_function(catalogue, evidence, program);
  RETURN_IF_ERROR(program.image().status());
  return times;
}

}  // namespace cfgprof
