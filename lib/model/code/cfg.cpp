#include "model/code/cfg.h"

#include <algorithm>

namespace cfgprof {

std::string_view name_of(EdgeKind kind) {
  switch (kind) {
    case EdgeKind::Taken:
      return "taken";
    case EdgeKind::Fallthrough:
      return "fallthrough";
    case EdgeKind::Jump:
      return "jump";
    case EdgeKind::Indirect:
      return "indirect";
    case EdgeKind::Tail:
      return "tail";
    case EdgeKind::Exception:
      break;
  }
  return "exception";
}

std::optional<BlockId> Cfg::block_at(ElfAddress inside) const {
  const auto after = std::ranges::upper_bound(blocks, inside, {}, [](const Block& each) { return each.range.start; });
  if (after == blocks.begin() || !std::prev(after)->range.contains(inside)) return std::nullopt;
  return block_id(after - blocks.begin() - 1);
}

}  // namespace cfgprof
