#pragma once

#include <cstddef>
#include <optional>

#include "base/bytes/bytes.h"

namespace cfgprof {

/// Decompresses one xz stream. Absent if it is damaged, or would expand past `limit` bytes. It takes at most twice the
/// memory of the result, and throws std::bad_alloc like any allocation.
std::optional<Bytes> decompress_xz(ByteView stream, std::size_t limit);

}  // namespace cfgprof
