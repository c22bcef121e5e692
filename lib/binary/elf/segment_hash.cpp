#include "binary/elf/segment_hash.h"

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

std::string hash_segments(ByteView file, std::span<const LoadSegment> segments, FileOffset headers_end,
                          const std::function<void(FileRange)>& hashed) {
  constexpr std::uint64_t kMaxStepBytes = std::uint64_t{1} << 20;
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
    for (FileRange step{range.start, range.start}; step.end < range.end; step.start = step.end) {
      step.end = step.start + std::min(range.end - step.start, kMaxStepBytes);
      sha256_update(&hash, step.size(), file.subspan(raw(step.start)).data());
      hashed(step);
    }
  }

  std::array<std::uint8_t, SHA256_DIGEST_SIZE> digest{};
  sha256_digest(&hash, digest.size(), digest.data());
  return to_hex(digest);
}

}  // namespace cfgprof
