#pragma once

#include <type_traits>
#include <utility>

#include "base/bytes/bytes.h"

namespace cfgprof {

/// Builds a byte string in the encodings that `ByteReader` reads.
class ByteWriter {
 public:
  template <typename T>
    requires std::is_trivially_copyable_v<T>
  void write(const T& value) {
    append({reinterpret_cast<const std::uint8_t*>(&value), sizeof(T)});
  }

  void append(ByteView bytes);

  void varint(std::uint64_t value) {
    for (; value >= 0x80; value >>= 7) bytes_.push_back(static_cast<std::uint8_t>(value | 0x80));
    bytes_.push_back(static_cast<std::uint8_t>(value));
  }
  void signed_varint(std::int64_t value) {
    varint((static_cast<std::uint64_t>(value) << 1) ^ static_cast<std::uint64_t>(value >> 63));
  }
  void text(std::string_view text) {
    varint(text.size());
    append(as_bytes(text));
  }

  [[nodiscard]] ByteView view() const { return bytes_; }
  [[nodiscard]] Bytes take() { return std::exchange(bytes_, {}); }

 private:
  Bytes bytes_;
};

}  // namespace cfgprof
