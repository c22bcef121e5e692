#pragma once

#include <cstdint>
#include <string>

#include "collect/replay/data_input.h"

namespace cfgprof {

/// Passes over what shares a stream with the records. After `perf record -o - >FILE 2>&1`, that is perf's messages and
/// the command's output: before, between and behind them.
class StrayBytes {
 public:
  /// Unless the header of a pipe follows the text, nothing is passed over.
  Result<> skip_text_before_header(DataInput& input);
  /// Call it where a record should start and does not. It stops where one could.
  Result<> skip_text(DataInput& input);
  /// False if there may be samples in the rest, so that it is damage and no mere tail.
  Result<bool> skip_tail(DataInput& input);

  [[nodiscard]] std::uint64_t size() const { return size_; }
  /// Continues a sentence that starts with the file's name. Empty if nothing was passed over.
  [[nodiscard]] std::string description() const;

 private:
  void skip(DataInput& input, ByteView peeked);

  std::uint64_t size_ = 0;
  std::uint64_t first_offset_ = 0;
  std::string start_;
};

}  // namespace cfgprof
