#include "analysis/recover/detours.h"

#include <algorithm>

namespace cfgprof {
namespace {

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
  std::vector<ElfRange> all;
  for (const ElfRange part : parts) {
    for (const ElfAddress site : isa.detour_sites(part)) {
      const std::optional<ElfAddress> start = target_of_jump_at(image, isa, site);
      if (!start || site_of_detour(image, isa, *start) != site) continue;
      const ElfRange detour{*start, *start + kDetourBytes};
      const auto overlaps = [&](ElfRange other) { return other.start < detour.end && detour.start < other.end; };
      if (std::ranges::none_of(parts, overlaps) && std::ranges::none_of(all, overlaps)) all.push_back(detour);
    }
  }
  if (all.empty()) return parts;
  all.insert(all.end(), parts.begin(), parts.end());
  std::ranges::sort(all, {}, &ElfRange::start);
  const std::scoped_lock lock(found_->mutex);
  return found_->by_first_part.try_emplace(parts.front().start, std::move(all)).first->second;
}

}  // namespace cfgprof
