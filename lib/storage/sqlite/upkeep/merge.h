#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "base/result.h"

namespace cfgprof {

/// How many of the inputs' batches a merge added, and how many the output already had.
struct Merged {
  std::uint64_t added = 0;
  std::uint64_t held_already = 0;
};

/// Adds all that the inputs hold to `output`, in one transaction. A batch counts once, however many of them hold it,
/// and so does a recording, wherever its copies were cut off. The inputs are only read.
Result<Merged> merge_databases(const std::string& output, std::span<const std::string> inputs);

}  // namespace cfgprof
