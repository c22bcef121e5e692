#pragma once

#include "binary/elf/elf_image.h"
#include "model/code/probe_table.h"

namespace cfgprof {

bool has_pseudo_probes(const ElfImage& image);

/// Reads Clang's pseudo-probes. Their addresses are relative to symbols, so the file must not be stripped. Static
/// functions that share a name get no probes.
Result<ProbeTable> read_pseudo_probes(const ElfImage& image);

}  // namespace cfgprof
