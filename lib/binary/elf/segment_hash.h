#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "base/bytes/bytes.h"
#include "model/code/segment.h"

namespace cfgprof {

/// Sorted, with those that touch or overlap joined and the empty ones left out.
std::vector<FileRange> merged(std::vector<FileRange> ranges);

/// SHA-256, in hex, of where these segments lie and what they hold from `headers_end` on, since `strip` rewrites the
/// headers. Databases hold such hashes, so this must never change; docs/internals/storage.md defines it. `hashed` is
/// told of each megabyte or so that has been read.
std::string hash_segments(ByteView file, std::span<const LoadSegment> segments, FileOffset headers_end,
                          const std::function<void(FileRange)>& hashed);

}  // namespace cfgprof
