#pragma once

#include <array>
#include <string_view>
#include <utility>

#include "base/bytes/bytes.h"

namespace cfgprof {

/// The sections that source positions come from, decompressed. Those that a file lacks are empty.
struct DwarfSections {
  ByteView info;
  ByteView abbrev;
  ByteView str;
  ByteView str_offsets;
  ByteView line;
  ByteView line_str;
  ByteView addr;
  ByteView ranges;    // up to DWARF 4
  ByteView rnglists;  // from DWARF 5
  ByteView cu_index;  // of a package
};

/// What follows `.debug_` in each section's name.
inline constexpr auto kDwarfSectionNames = std::to_array<std::pair<std::string_view, ByteView DwarfSections::*>>({
    {"info", &DwarfSections::info},
    {"abbrev", &DwarfSections::abbrev},
    {"str", &DwarfSections::str},
    {"str_offsets", &DwarfSections::str_offsets},
    {"line", &DwarfSections::line},
    {"line_str", &DwarfSections::line_str},
    {"addr", &DwarfSections::addr},
    {"ranges", &DwarfSections::ranges},
    {"rnglists", &DwarfSections::rnglists},
    {"cu_index", &DwarfSections::cu_index},
});

}  // namespace cfgprof
