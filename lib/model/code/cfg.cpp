#include "model/code/cfg.h"

#include <algorithm>
#include <array>

namespace cfgprof {

std::string_view name_of(EdgeKind kind) {
  constexpr std::array<std::string_view, 6> kNames{"taken", "fallthrough", "jump", "indirect", "tail", "exception"};
  return kNames.at(static_cast<std::size_t>(kind));
}

std::optional<BlockId> Cfg::block_at(ElfAddress inside) const {
  const auto after = std::ranges::upper_bound(blocks, inside, {}, [](const Block& each) { return each.range.start; });
  if (after == blocks.begin() || !std::prev(after)->range.contains(inside)) return std::nullopt;
  return block_id(after - blocks.begin() - 1);
}

}  // namespace cfgprof
