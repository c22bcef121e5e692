#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "model/evidence/batch.h"

// Names that both stores hold, so none may change.

namespace cfgprof {

/// The columns that describe a Source, in the order of its fields.
constexpr std::string_view kSourceColumns = "source, event, unit, mispredictions, covers_kernel, weighting, has_stacks";

/// In the order of ModuleKind.
constexpr std::array<std::string_view, 6> kModuleKindNames{"file", "vdso", "anonymous", "kernel", "unsampled", "jit"};

constexpr std::string_view name_of(ModuleKind kind) { return kModuleKindNames.at(static_cast<std::size_t>(kind)); }

/// A kind that only a later version knows is read as anonymous code.
inline ModuleKind module_kind_named(std::string_view name) {
  const auto* const kind = std::ranges::find(kModuleKindNames, name);
  return kind == kModuleKindNames.end() ? ModuleKind::Anonymous
                                        : static_cast<ModuleKind>(kind - kModuleKindNames.begin());
}

/// The stored name of one of the maps of counts in CollectionTotals.
struct CountCategory {
  std::string_view name;
  NamedCounts CollectionTotals::* counts;
};
constexpr std::array<CountCategory, 4> kCountCategories{{{"dropped", &CollectionTotals::dropped},
                                                         {"dropped-branches", &CollectionTotals::dropped_branches},
                                                         {"trace-ends", &CollectionTotals::trace_ends},
                                                         {"stack-ends", &CollectionTotals::stack_ends}}};

/// Ignores a category that only a later version knows.
inline void add_count(CollectionTotals& totals, std::string_view category, std::string_view name, std::uint64_t count) {
  const auto* const known = std::ranges::find(kCountCategories, category, &CountCategory::name);
  if (known != kCountCategories.end()) (totals.*known->counts)[std::string(name)] += count;
}

}  // namespace cfgprof
