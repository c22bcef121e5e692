#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "model/evidence/batch.h"

namespace cfgprof {

/// In the order of ModuleKind.
constexpr std::array<std::string_view, 5> kModuleKindNames{"file", "vdso", "anonymous", "kernel", "unsampled"};

inline ModuleKind module_kind_named(std::string_view name) {
  const auto* const kind = std::ranges::find(kModuleKindNames, name);
  return kind == kModuleKindNames.end() ? ModuleKind::Anonymous
                                        : static_cast<ModuleKind>(kind - kModuleKindNames.begin());
}

struct CountCategory {
  std::string_view name;
  NamedCounts CollectionTotals::* counts;
};
constexpr std::array<CountCategory, 3> kCountCategories{{{"dropped", &CollectionTotals::dropped},
                                                         {"dropped-branches", &CollectionTotals::dropped_branches},
                                                         {"trace-ends", &CollectionTotals::trace_ends}}};

}  // namespace cfgprof
