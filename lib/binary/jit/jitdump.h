#pragma once

#include "binary/jit/file_window.h"
#include "binary/jit/jit_file.h"

// A jitdump is a header, then timed records: code with its name, the source lines of code that is about to come, and
// moves. Linux describes it in tools/perf/Documentation/jitdump-specification.txt.

namespace cfgprof {

/// Goes on from `scan.next`. It skips a damaged record, and stops at one whose size cannot be right.
void scan_jitdump(FileWindow& file, JitScan& scan);
std::optional<JitFunction> read_jitdump_function(FileWindow& file, const JitEntry& entry, Architecture architecture);

}  // namespace cfgprof
