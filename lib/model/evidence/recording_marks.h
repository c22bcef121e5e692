#pragma once

#include <cstdint>
#include <string>

namespace cfgprof {

/// Checksums of an imported perf.data file, which tell whether it is a truncated copy of another without either file.
///
/// A is a prefix of B if A `may_be_cut`, has fewer `bytes`, and its `marks` are a prefix of B's. Databases hold these
/// checksums, so the way they are computed must not change.
struct RecordingMarks {
  static constexpr std::size_t kDigitsPerMark = 16;

  /// The number of the sample that is marked after this one. The last mark covers 8/9 of the samples or more.
  static constexpr std::uint64_t next_marked(std::uint64_t sample) { return sample + 1 + (sample / 8); }

  std::uint64_t bytes = 0;  // up to the end of the last whole record
  bool may_be_cut = false;  // the header gives no size for the records, or the file is shorter than that
  std::string marks;        // for each marked sample, the start of the hex digest of all records so far
};

}  // namespace cfgprof
