#pragma once

#include <cstdint>

#include "base/result.h"

struct btf;

namespace cfgprof {

/// The BPF program is built once for each.
enum class HelperSet : std::uint8_t { Current, Older };

/// Judges a kernel by what its type information lists, since vendors add features to old release numbers. An error
/// names what the kernel lacks, and what would help.
Result<HelperSet> choose_helpers(const btf& kernel);
/// Which build the running kernel can run, and safely. It takes no privilege.
Result<HelperSet> choose_helpers_for_running_kernel();

}  // namespace cfgprof
