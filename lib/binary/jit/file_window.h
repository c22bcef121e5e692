#pragma once

#include <cstdint>

#include "base/bytes/bytes.h"

namespace cfgprof {

/// Reads parts of a file through a buffer. Mapping it would not do, since its owner may shorten it at any moment.
class FileWindow {
 public:
  FileWindow(int file, std::size_t read_ahead);

  /// As it was at first. Nothing beyond is read.
  [[nodiscard]] std::uint64_t file_size() const { return file_size_; }
  /// Fewer bytes at the file's end, or if it cannot be read. They are valid until the next call.
  ByteView at(std::uint64_t position, std::size_t size);

 private:
  int file_;
  std::size_t read_ahead_;
  std::uint64_t file_size_ = 0;
  std::uint64_t start_ = 0;  // of the buffer
  Bytes buffer_;
};

}  // namespace cfgprof
