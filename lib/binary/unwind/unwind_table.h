#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "binary/elf/elf_image.h"
#include "binary/isa/isa.h"

namespace cfgprof {

/// One frame description entry (FDE) of .eh_frame, which covers a range of code.
struct UnwindEntry {
  ElfRange range;
  std::optional<ElfAddress> exception_table;  // its language-specific data area (LSDA)
  /// A frame is already set up at its first instruction, so no ordinary call can lead there.
  bool starts_inside_frame = false;
};

/// The entries of .eh_frame, in the order of the file. Corrupt ones are left out.
std::vector<UnwindEntry> read_unwind_table(const ElfImage& image, const Isa& isa);
void for_each_unwind_entry(const ElfImage& image, const Isa& isa, const std::function<void(const UnwindEntry&)>& visit);

/// A range of code whose calls, if they throw, continue at a landing pad.
struct CallSite {
  ElfRange range;
  ElfAddress landing_pad{};
};

/// Those call sites of an entry that have a landing pad; none if its table is corrupt.
std::vector<CallSite> read_call_sites(const ElfImage& image, const UnwindEntry& entry);

}  // namespace cfgprof
