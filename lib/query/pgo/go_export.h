#pragma once

#include <span>
#include <vector>

#include "base/progress.h"
#include "binary/elf/elf_image.h"
#include "model/profile/source_calls.h"
#include "query/pgo/coverage.h"

namespace cfgprof {

bool is_go_program(const ElfImage& image);

/// The sampled builds of the one Go program in the selection. Fails if there is none, or more than one.
Result<std::vector<const StoredBuild*>> builds_of_go_program(const Catalogue& catalogue);

/// Whether traces saw where the builds' indirect calls go. If not, stacks tell Go more than counts of calls would,
/// and it notes that.
bool has_traced_calls(const Catalogue& catalogue, std::span<const StoredBuild* const> builds);

/// Counts the common calls. Versions are summed, since Go matches a call by its distance from its function's start.
Result<Exported<SourceCalls>> export_go_calls(const Catalogue& catalogue, std::span<const StoredBuild* const> builds,
                                              const Progress& progress);

}  // namespace cfgprof
