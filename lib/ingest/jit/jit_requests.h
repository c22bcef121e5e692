#pragma once

#include <functional>
#include <span>

#include "base/bytes/bytes.h"
#include "binary/jit/jit_file.h"

// Requests to parse a perf map or a jitdump, as bytes, so that another process can answer them. The one that answers
// keeps no state, and needs little memory whatever the file's size.

namespace cfgprof {

Result<Bytes> answer_jit_request(ByteView request, int file);

/// Has a request answered: by the sandboxed analyser, or by `answer_jit_request` in a process that is confined itself.
using JitParser = std::function<Result<Bytes>(ByteView request, int file)>;

/// As `scan_jit_file`.
Result<JitScan> request_jit_scan(const JitParser& parser, int file, JitFormat format, const JitCursor& cursor);

/// As `read_jit_function` for the first few of `entries`, and for at least one. An unreadable function has no name.
Result<std::vector<JitFunction>> request_jit_functions(const JitParser& parser, int file, JitFormat format,
                                                       std::span<const JitEntry> entries, Architecture architecture);

}  // namespace cfgprof
