#pragma once

#include <cstdint>
#include <string>

namespace cfgprof {

/// Tells whether one recording is the start of another, when neither is at hand any more. It is if it may be cut, has
/// fewer bytes, and its marks begin the other's. Databases hold these, so the way they are made must not change.
struct RecordingMarks {
  static constexpr std::size_t kDigitsPerMark = 16;

  /// The number of the sample that is marked after this one. The last mark covers 8/9 of the samples or more.
  static constexpr std::uint64_t next_marked(std::uint64_t sample) { return sample + 1 + (sample / 8); }

  std::uint64_t bytes = 0;  // up to the end of the last whole record
  bool may_be_cut = false;  // it does not say where its records end, or falls short of that
  std::string marks;        // for each marked sample, the start of the hex digest of all records so far
};

}  // namespace cfgprof
