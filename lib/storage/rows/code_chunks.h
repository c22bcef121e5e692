#pragma once

#include "base/bytes/bytes.h"
#include "base/result.h"
#include "model/code/address.h"
#include "model/code/architecture.h"

namespace cfgprof {

/// Part of a binary, as both stores keep it in their table `code`.
struct CodeChunk {
  // Both are before compression. A reader unpacks a whole chunk for any of its bytes, so new ones are smaller.
  static constexpr std::size_t kMaxBytes = std::size_t{1} << 20;
  static constexpr std::size_t kUsualBytes = std::size_t{128} << 10;

  FileOffset offset{};
  Bytes compressed;
};

/// For `LazyBytes::Unpack`.
Result<> unpack_code_chunk(ByteView compressed, std::span<std::uint8_t> room);

/// For migrations: the architecture in the ELF header that begins a binary's first chunk. Unknown if it is damaged.
Architecture architecture_in_first_chunk(ByteView compressed);

}  // namespace cfgprof
