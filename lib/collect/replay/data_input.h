#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "base/bytes/bytes.h"
#include "base/files/file.h"

namespace cfgprof {

/// A file or a pipe, read front to back through a buffer of fixed size.
class DataInput {
 public:
  static constexpr std::size_t kMaxPeeked = std::size_t{1} << 16;

  explicit DataInput(FileDescriptor file);

  /// The next `size` bytes; fewer only at the end. Valid until the next call of any function but `consume`.
  Result<ByteView> peek(std::size_t size);
  /// Advances past bytes that were peeked, and adds them to the digest.
  void consume(std::size_t size);
  /// Like `consume`, but leaves the bytes out of the digest.
  void discard(std::size_t size);
  /// Consumes bytes that were not peeked. Returns false if the input ends first.
  Result<bool> skip(std::uint64_t size);
  [[nodiscard]] std::uint64_t position() const { return position_; }
  /// In hex: XXH3-128 of all that was consumed or skipped.
  [[nodiscard]] std::string digest() const;

  /// Absent for a pipe.
  [[nodiscard]] std::optional<std::uint64_t> size() const { return size_; }
  /// Copies a pipe, of which nothing has been consumed, to a temporary file. `seek` and `read_at` need that.
  Result<> make_seekable();
  Result<> seek(std::uint64_t position);
  /// Fewer bytes if the file ends first.
  Result<Bytes> read_at(std::uint64_t position, std::uint64_t size);

 private:
  struct Hash;

  FileDescriptor file_;
  std::optional<std::uint64_t> size_;
  std::uint64_t position_ = 0;
  Bytes buffer_;
  std::size_t start_ = 0;  // the unread part of `buffer_`
  std::size_t end_ = 0;
  std::shared_ptr<Hash> hash_;  // unlike a unique_ptr, it can be destroyed without xxhash.h
};

}  // namespace cfgprof
