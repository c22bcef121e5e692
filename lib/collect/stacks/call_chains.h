#pragma once

#include <vector>

#include "collect/perf/record.h"

// Reads the stacks that a sample holds ready-made. Frames come innermost first, and a caller's address is a byte of its
// call.

namespace cfgprof {

/// Whether an event's samples say who called, in any of perf's three ways.
bool records_stacks(const RecordLayout& layout);

/// The callers in the kernel of a sample that was taken there.
std::vector<RuntimeAddress> kernel_callers_of(const SampleRecord& sample);

/// All the frames in user mode, from frame pointers or from the CPU's own call stack. Empty if the sample has neither.
std::vector<RuntimeAddress> user_chain_of(const SampleRecord& sample);

}  // namespace cfgprof
