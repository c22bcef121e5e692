#include "elf/segment_hash.h"

#include <endian.h>
#include <nettle/sha2.h>

#include <algorithm>
#include <array>

namespace cfgprof {

std::vector<FileRange> merged(std::vector<FileRange> ranges) {
  std::ranges::sort(ranges, {}, &FileRange::start);
  std::vector<FileRange> result;
  for (const FileRange& range : ranges) {
    if (range.size() == 0) continue;
    if (!result.empty() && range.start <= result.back().end) {
      result.back().end = std::max(result.back().end, range.end);
    } else {
      result.push_back(range);
    }
  }
  return result;
}

std::string hash_segments(ByteView file, std::span<const LoadSegment> segments, FileOffset headers_end) {
  sha256_ctx hash{};
  sha256_init(&hash);
  const auto add_number = [&](std::uint64_t number) {
    const std::uint64_t little = htole64(number);
    sha256_update(&hash, sizeof little, reinterpret_cast<const std::uint8_t*>(&little));
  };

  add_number(segments.size());
  std::vector<FileRange> held;
  for (const LoadSegment& segment : segments) {
    for (const std::uint64_t number : {raw(segment.offset), raw(segment.address), segment.size}) add_number(number);
    held.push_back({std::max(segment.offset, headers_end), std::max(segment.offset + segment.size, headers_end)});
  }
  // Merged, so that a thousand segments over the same bytes cost no more than one.
  for (const FileRange& range : merged(std::move(held))) {
    sha256_update(&hash, range.size(), file.subspan(raw(range.start)).data());
  }

  std::array<std::uint8_t, SHA256_DIGEST_SIZE> digest{};
  sha256_digest(&hash, digest.size(), digest.data());
  return to_hex(digest);
}

}  // namespace cfgprof
