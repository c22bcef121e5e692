#pragma once

#include <optional>
#include <vector>

#include "binary/elf/elf_image.h"

namespace cfgprof {

/// What one FDE of .eh_frame says about a stretch of code.
struct UnwindEntry {
  ElfRange range;
  std::optional<ElfAddress> exception_table;  // its LSDA
  /// A frame is already set up at its first instruction, so no ordinary call can lead there.
  bool starts_inside_frame = false;
};

/// In the order of the file. Corrupt entries are left out.
std::vector<UnwindEntry> read_unwind_table(const ElfImage& image);

struct CallSite {
  ElfRange range;
  ElfAddress landing_pad{};
};

/// Those call sites of an entry that have a landing pad; none if its table is corrupt.
std::vector<CallSite> read_call_sites(const ElfImage& image, const UnwindEntry& entry);

}  // namespace cfgprof
