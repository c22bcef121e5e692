#include "analysis/recover/functions/uncovered_code.h"

#include <algorithm>

#include "analysis/recover/functions/gap_splitter.h"
#include "base/parallel.h"

namespace cfgprof {
namespace {

/// A smaller gap is one stretch, since the calls within a stretch help to split it.
constexpr std::uint64_t kMaxUncutGapBytes = 64 << 10;
/// In more code than this, searching all of it for calls would take longer than the rest of a report.
constexpr std::uint64_t kMaxBytesSearchedForCalls = 8 << 20;

/// Leaves out those that can only be padding before an aligned function, which saves reading them.
std::vector<ElfRange> gaps_between(std::span<const CodePiece> pieces, std::span<const ElfRange> areas,
                                   std::uint64_t alignment) {
  std::vector<ElfRange> gaps;
  auto piece = pieces.begin();
  for (const ElfRange area : areas) {
    ElfAddress start = area.start;
    bool starts_function = false;
    const auto end_gap = [&](ElfAddress end) {
      const bool is_padding = !starts_function && end - start < alignment && raw(end) % alignment == 0;
      if (start < end && !is_padding) gaps.push_back({start, end});
    };
    for (; piece != pieces.end() && piece->range.start < area.end; ++piece) {
      end_gap(piece->range.start);
      start = piece->range.end;
      starts_function = piece->range.size() == 0;
    }
    end_gap(area.end);
  }
  return gaps;
}

}  // namespace

UncoveredCode::UncoveredCode(const ElfImage& image, const Isa& isa, std::vector<ElfRange> areas,
                             std::vector<CodePiece>& pieces)
    : isa_(&isa), areas_(std::move(areas)), gaps_(gaps_between(pieces, areas_, isa.traits().function_alignment)) {
  for (CodePiece& piece : pieces) {
    const auto gap = piece.range.size() == 0 ? index_holding(gaps_, piece.range.start) : std::nullopt;
    if (!gap) continue;
    const auto functions = functions_in(image, stretch_around(image, gaps_[*gap], piece.range.start), true);
    if (!functions.empty()) piece.range.end = functions.front().range.end;
  }
  std::erase_if(pieces, [](const CodePiece& piece) { return piece.range.size() == 0; });
}

ElfRange UncoveredCode::stretch_around(const ElfImage& image, ElfRange gap, ElfAddress inside) const {
  if (gap.size() <= kMaxUncutGapBytes) return gap;
  const std::uint64_t step = isa_->traits().function_alignment;
  const auto is_boundary = [&](std::uint64_t at) {
    const std::uint64_t before = std::min(at - raw(gap.start), 2 * step);
    const ByteView around = image.bytes_from(ElfAddress{at - before}, before + step);
    return around.size() > before && isa_->is_function_boundary(around, before);
  };
  const std::uint64_t aligned = raw(inside) - (raw(inside) % step);
  std::uint64_t start = aligned;
  while (start > raw(gap.start) && !is_boundary(start)) start -= step;
  std::uint64_t end = aligned + step;
  while (end > aligned && end < raw(gap.end) && !is_boundary(end)) end += step;
  return {std::max(ElfAddress{start}, gap.start), end > aligned ? std::min(ElfAddress{end}, gap.end) : gap.end};
}

std::optional<bool> UncoveredCode::is_called(const ElfImage& image, ElfAddress address) const {
  std::uint64_t bytes = 0;
  for (const ElfRange area : areas_) bytes += area.size();
  if (bytes > kMaxBytesSearchedForCalls) return std::nullopt;
  std::vector<ElfAddress>& targets = found_->call_targets;
  std::call_once(found_->calls_once, [&] {
    for (const ElfRange area : areas_) {
      std::ranges::copy(isa_->find_calls(code_in(image, area), {gaps_.front().start, gaps_.back().end}),
                        std::back_inserter(targets));
    }
    std::ranges::sort(targets);
  });
  return std::ranges::binary_search(targets, address);
}

std::span<const CodePiece> UncoveredCode::functions_in(const ElfImage& image, ElfRange stretch,
                                                       bool starts_function) const {
  std::unique_lock lock(found_->mutex);
  const auto [entry, is_new] = found_->stretches.try_emplace(stretch.start);
  Stretch& known = entry->second;
  if (is_new) known.end = stretch.end;
  lock.unlock();
  std::call_once(known.is_split, [&] {
    for (const ElfRange range : split_into_functions(*isa_, code_in(image, stretch), starts_function,
                                                     [&](ElfAddress address) { return is_called(image, address); })) {
      known.functions.push_back({.range = range, .is_guessed = true});
    }
  });
  return known.functions;
}

std::optional<ElfRange> UncoveredCode::known_stretch(ElfAddress inside) const {
  const std::scoped_lock lock(found_->mutex);
  const auto after = found_->stretches.upper_bound(inside);
  if (after == found_->stretches.begin() || std::prev(after)->second.end <= inside) return std::nullopt;
  return ElfRange{std::prev(after)->first, std::prev(after)->second.end};
}

const CodePiece* UncoveredCode::function_at(const ElfImage& image, ElfAddress inside) const {
  const std::optional<std::size_t> gap = index_holding(gaps_, inside);
  if (!gap) return nullptr;
  const std::optional<ElfRange> known = known_stretch(inside);
  const std::span<const CodePiece> functions =
      functions_in(image, known ? *known : stretch_around(image, gaps_[*gap], inside));
  const std::optional<std::size_t> function = index_holding(functions, inside, &CodePiece::range);
  return function ? &functions[*function] : nullptr;
}

std::vector<ElfAddress> UncoveredCode::entries(const ElfImage& image) const {
  std::vector<ElfRange> stretches;
  for (const ElfRange gap : gaps_) {
    for (ElfAddress next = gap.start; next < gap.end; next = stretches.back().end)
      stretches.push_back(stretch_around(image, gap, next));
  }
  std::vector<std::span<const CodePiece>> functions(stretches.size());
  parallel_for(stretches.size(), [&](std::size_t i) { functions[i] = functions_in(image, stretches[i]); });
  std::vector<ElfAddress> all;
  for (const std::span<const CodePiece> some : functions) {
    for (const CodePiece& function : some) all.push_back(function.range.start);
  }
  return all;
}

}  // namespace cfgprof
