#pragma once

#include "binary/elf/elf_image.h"
#include "model/code/probe_table.h"

namespace cfgprof {

bool has_pseudo_probes(const ElfImage& image);

/// Their addresses count from symbols, so the file must have those too. Static functions that share a name get none.
Result<ProbeTable> read_pseudo_probes(const ElfImage& image);

}  // namespace cfgprof
