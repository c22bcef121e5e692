#pragma once

#include <cstddef>

#include "base/bytes/bytes.h"
#include "model/code/address.h"

namespace cfgprof {

/// The source positions of one function, or of one of its parts, as binary/debug/stored_lines.h packs them.
struct PackedLines {
  static constexpr std::size_t kMaxBytes = std::size_t{64} << 20;  // before compression

  ElfRange range;
  Bytes compressed;

  friend bool operator==(const PackedLines&, const PackedLines&) = default;
};

}  // namespace cfgprof
