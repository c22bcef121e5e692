#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "base/bytes/bytes.h"
#include "model/code/segment.h"

namespace cfgprof {

/// Sorts ranges, joins those that touch or overlap, and leaves out the empty ones.
std::vector<FileRange> merged(std::vector<FileRange> ranges);

/// The SHA-256, in hex, of the positions of these segments and of their bytes from `headers_end` on, since `strip`
/// rewrites the headers. Databases store these hashes, so the definition in docs/internals/storage.md must never
/// change. `hashed` is called for each megabyte or so that has been read.
std::string hash_segments(ByteView file, std::span<const LoadSegment> segments, FileOffset headers_end,
                          const std::function<void(FileRange)>& hashed);

}  // namespace cfgprof
