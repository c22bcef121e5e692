#pragma once

#include <cstring>
#include <optional>
#include <type_traits>

#include "base/bytes/bytes.h"
#include "base/result.h"

namespace cfgprof {

/// Reads untrusted bytes, little-endian, with every access checked.
///
/// The first failure sticks: later reads give zeros, and `status()` names the field and its offset. So a parser reads
/// a whole record and checks once, before it acts on what it read.
class ByteReader {
 public:
  /// `origin` is the offset of these bytes in their file, for error messages.
  explicit ByteReader(ByteView bytes, std::uint64_t origin = 0) : bytes_(bytes), origin_(origin) {}

  template <typename T>
    requires std::is_trivially_copyable_v<T>
  T read(std::string_view field) {
    T value{};
    const ByteView bytes = take(sizeof(T), field);
    if (!bytes.empty()) std::memcpy(&value, bytes.data(), sizeof(T));  // the field may be unaligned
    return value;
  }

  ByteView take(std::uint64_t size, std::string_view field) {
    if (size > remaining()) [[unlikely]] {
      fail_truncated(size, field);
      return {};
    }
    const ByteView taken = bytes_.subspan(position_, size);
    position_ += size;
    return taken;
  }

  void skip(std::uint64_t size, std::string_view field) { take(size, field); }

  /// `count` elements of `element_size` bytes, safe from overflow of the product.
  ByteView take_array(std::uint64_t count, std::size_t element_size, std::string_view field);

  /// Unsigned LEB128.
  std::uint64_t varint(std::string_view field) {
    if (position_ < bytes_.size() && bytes_[position_] < 0x80) return bytes_[position_++];
    return long_varint(field);
  }
  /// Zigzag-coded LEB128, as `ByteWriter` writes it.
  std::int64_t signed_varint(std::string_view field) {
    const std::uint64_t coded = varint(field);
    return static_cast<std::int64_t>((coded >> 1) ^ (0 - (coded & 1)));
  }
  /// Sign-extended LEB128, as DWARF and LLVM write it.
  std::int64_t signed_leb128(std::string_view field);
  /// A varint number of elements that each take at least a byte, so that a corrupt one cannot size an allocation.
  std::size_t count(std::string_view field);
  /// A varint length, then that many bytes.
  std::string_view text(std::string_view field) { return as_text(take(varint(field), field)); }
  /// Text up to a NUL, which is consumed.
  std::string_view c_string(std::string_view field);

  /// Makes the reader fail because a value that it read is invalid.
  void reject(std::string_view why);

  [[nodiscard]] std::size_t position() const { return position_; }
  [[nodiscard]] std::size_t remaining() const { return bytes_.size() - position_; }
  [[nodiscard]] bool ok() const { return !error_.has_value(); }
  [[nodiscard]] Result<> status() const;

 private:
  std::uint64_t long_varint(std::string_view field);
  void fail_truncated(std::uint64_t size, std::string_view field);
  void set_error(Error error);

  ByteView bytes_;
  std::uint64_t origin_;
  std::size_t position_ = 0;
  std::optional<Error> error_;
};

}  // namespace cfgprof
