#pragma once

#include <vector>

#include "base/bytes/byte_reader.h"
#include "base/bytes/byte_writer.h"
#include "model/code/address.h"

namespace cfgprof {

/// Writes the stretches of a file that each hold one function, in any order. They take about four bytes each, so a
/// process with little memory can list those of a large file.
class FunctionRangeWriter {
 public:
  /// Those after so many are left out.
  static constexpr std::size_t kMaxRanges = 400'000;

  void add(FileRange range) {
    if (count_++ >= kMaxRanges) return;
    out_.signed_varint(static_cast<std::int64_t>(range.start - previous_end_));
    out_.varint(range.size());
    previous_end_ = range.end;
  }
  Bytes take() { return out_.take(); }

 private:
  ByteWriter out_;
  FileOffset previous_end_{};
  std::size_t count_ = 0;
};

/// Sorted, without any that is empty or overlaps an earlier one.
inline std::vector<FileRange> read_function_ranges(ByteView written) {
  std::vector<FileRange> ranges;
  for (ByteReader in(written); in.remaining() > 0 && ranges.size() < FunctionRangeWriter::kMaxRanges;) {
    const FileOffset start = (ranges.empty() ? FileOffset{} : ranges.back().end) + in.signed_varint("distance");
    ranges.push_back({start, start + in.varint("size")});
  }
  if (!std::ranges::is_sorted(ranges, {}, &FileRange::start)) std::ranges::sort(ranges, {}, &FileRange::start);
  std::size_t kept = 0;
  for (const FileRange range : ranges) {
    if (range.start < range.end && (kept == 0 || ranges[kept - 1].end <= range.start)) ranges[kept++] = range;
  }
  ranges.resize(kept);
  return ranges;
}

}  // namespace cfgprof
