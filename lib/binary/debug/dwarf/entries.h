#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace cfgprof {

/// Absent if the attribute is null, or is not a number or an offset.
inline std::optional<std::uint64_t> dwarf_number(Dwarf_Attribute* attribute) {
  Dwarf_Word number = 0;
  return dwarf_formudata(attribute, &number) == 0 ? std::optional(number) : std::nullopt;
}

// These two also look in the entries that `die` refers to for its declaration.

inline std::optional<std::uint64_t> dwarf_number(Dwarf_Die die, unsigned name) {
  Dwarf_Attribute attribute;
  return dwarf_number(dwarf_attr_integrate(&die, name, &attribute));
}

inline std::string dwarf_text(Dwarf_Die die, unsigned name) {
  Dwarf_Attribute attribute;
  const char* text = dwarf_formstring(dwarf_attr_integrate(&die, name, &attribute));
  return text != nullptr ? text : "";
}

/// Visits parents before their children. `visit(die, context)` gives the context for the children, or none to skip
/// them.
template <typename Context, typename Visit>
void each_descendant(Dwarf_Die root, Context context, const Visit& visit) {
  std::vector<std::pair<Dwarf_Die, Context>> pending{{root, context}};
  // A corrupt sibling pointer can make the walk reach an entry many times.
  constexpr std::size_t kMaxEntries = 50'000'000;
  std::size_t entries = 0;
  while (!pending.empty()) {
    auto [parent, outer] = pending.back();
    pending.pop_back();
    Dwarf_Die die;
    for (int end = dwarf_child(&parent, &die); end == 0; end = dwarf_siblingof(&die, &die)) {
      if (++entries > kMaxEntries) return;
      if (const std::optional<Context> inner = visit(die, outer)) pending.emplace_back(die, *inner);
    }
  }
}

}  // namespace cfgprof
