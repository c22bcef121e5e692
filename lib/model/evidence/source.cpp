#include "model/evidence/source.h"

#include <algorithm>
#include <array>

namespace cfgprof {
namespace {

// Databases hold these names, so none may change.
constexpr std::array<std::string_view, 4> kSourceNames{"hardware", "lookahead", "counter", "timer"};
constexpr std::array<std::string_view, 6> kUnitNames{"nanoseconds", "cycles",         "instructions",
                                                     "branches",    "taken-branches", "events"};

template <typename Enum, std::size_t Size>
std::optional<Enum> named(const std::array<std::string_view, Size>& names, std::string_view name) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) return std::nullopt;
  return static_cast<Enum>(found - names.begin());
}

}  // namespace

std::string_view name_of(SourceKind kind) { return kSourceNames.at(static_cast<std::size_t>(kind)); }
std::string_view name_of(PeriodUnit unit) { return kUnitNames.at(static_cast<std::size_t>(unit)); }

std::optional<SourceKind> source_kind_named(std::string_view name) { return named<SourceKind>(kSourceNames, name); }
std::optional<PeriodUnit> period_unit_named(std::string_view name) { return named<PeriodUnit>(kUnitNames, name); }

}  // namespace cfgprof
