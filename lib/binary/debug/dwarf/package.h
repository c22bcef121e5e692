#pragma once

#include <cstdint>
#include <optional>

#include "binary/debug/dwarf/sections.h"

namespace cfgprof {

/// Cuts one unit out of a DWARF package (`.dwp`), which gives the sections that its `.dwo` file had. It reads the index
/// of DWARF 5, and GNU's for DWARF 4. Absent if the package has no unit with this id.
std::optional<DwarfSections> unit_in_package(const DwarfSections& package, std::uint64_t id);

}  // namespace cfgprof
