#pragma once

#include "binary/jit/file_window.h"
#include "binary/jit/jit_file.h"

// A perf map has a line for each function: its start and its size in hex, and its name.

namespace cfgprof {

/// Goes on from `scan.next`. It skips the lines that it cannot understand.
void scan_perf_map(FileWindow& file, JitScan& scan);
std::optional<JitFunction> read_perf_map_function(FileWindow& file, const JitEntry& entry);

}  // namespace cfgprof
