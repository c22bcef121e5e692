#include "analysis/recover/functions/detours.h"

#include <algorithm>

namespace cfgprof {
namespace {

/// Sites recur with each page, so a longer part need not be asked about whole.
constexpr std::uint64_t kBytesWithASite = 4096;

std::optional<ElfAddress> target_of_jump_at(const ElfImage& image, const Isa& isa, ElfAddress address) {
  const ByteView bytes = image.bytes_from(address, isa.traits().min_instruction_bytes);
  if (bytes.empty()) return std::nullopt;
  const DecodedInstruction decoded = isa.decode(bytes, address);
  return decoded.kind() == InstructionKind::Jump ? std::optional(decoded.target()) : std::nullopt;
}

}  // namespace

std::optional<ElfAddress> site_of_detour(const ElfImage& image, const Isa& isa, ElfAddress start) {
  const std::uint64_t step = isa.traits().min_instruction_bytes;
  const std::optional<ElfAddress> back = target_of_jump_at(image, isa, start + step);
  if (!back) return std::nullopt;
  const ElfAddress site{raw(*back) - step};
  const bool is_detour = !isa.detour_sites({site, *back}).empty() && target_of_jump_at(image, isa, site) == start;
  return is_detour ? std::optional(site) : std::nullopt;
}

std::span<const ElfRange> Detours::added_to(std::span<const ElfRange> parts, const ElfImage& image,
                                            const Isa& isa) const {
  const auto may_have_any = [&](ElfRange part) {
    return !isa.detour_sites({part.start, part.start + std::min(part.size(), kBytesWithASite)}).empty();
  };
  if (std::ranges::none_of(parts, may_have_any)) return parts;
  const std::scoped_lock lock(found_->mutex);
  const auto [entry, is_new] = found_->by_first_part.try_emplace(parts.front().start, parts.begin(), parts.end());
  std::vector<ElfRange>& all = entry->second;
  if (!is_new) return all;
  for (const ElfRange part : parts) {
    for (const ElfAddress site : isa.detour_sites(part)) {
      const std::optional<ElfAddress> start = target_of_jump_at(image, isa, site);
      if (!start || site_of_detour(image, isa, *start) != site) continue;
      const bool is_outside = !index_holding(parts, *start) && !index_holding(parts, *start + (kDetourBytes - 1));
      if (is_outside) all.push_back({*start, *start + kDetourBytes});
    }
  }
  std::ranges::sort(all, {}, &ElfRange::start);
  const auto overlaps = [](ElfRange earlier, ElfRange later) { return later.start < earlier.end; };
  all.erase(std::ranges::unique(all, overlaps).begin(), all.end());
  return all;
}

}  // namespace cfgprof
