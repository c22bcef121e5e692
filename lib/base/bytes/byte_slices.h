#pragma once

#include <algorithm>

#include "base/bytes/byte_reader.h"

// For tables in untrusted files that refer to each other by offsets and indexes.

namespace cfgprof {

/// Empty if the offset is past the end.
inline ByteView bytes_after(ByteView bytes, std::uint64_t offset) {
  return bytes.subspan(std::min<std::uint64_t>(offset, bytes.size()));
}

/// Gives zeros past the array's end.
template <typename Element>
Element element_of(ByteView array, std::uint64_t index) {
  return ByteReader(bytes_after(array, index * sizeof(Element))).read<Element>("element");
}

}  // namespace cfgprof
