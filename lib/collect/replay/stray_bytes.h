#pragma once

#include <cstdint>
#include <string>

#include "collect/replay/data_input.h"

namespace cfgprof {

/// Skips text that is mixed into a stream of records. After `perf record -o - >FILE 2>&1`, perf's messages and the
/// command's output lie before, between and after them.
class StrayBytes {
 public:
  /// Skips nothing unless the header of a pipe follows the text.
  Result<> skip_text_before_header(DataInput& input);
  /// Call it where a record should start and does not. It stops where one could start.
  Result<> skip_text(DataInput& input);
  /// Skips the rest of the input. Returns false if that may hold samples, which means that the file is damaged.
  Result<bool> skip_tail(DataInput& input);

  [[nodiscard]] std::uint64_t size() const { return size_; }
  /// A warning that continues a sentence that starts with the file's name. Empty if nothing was skipped.
  [[nodiscard]] std::string description() const;

 private:
  void skip(DataInput& input, ByteView peeked);

  std::uint64_t size_ = 0;
  std::uint64_t first_offset_ = 0;
  std::string start_;
};

}  // namespace cfgprof
