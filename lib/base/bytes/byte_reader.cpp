#include "base/bytes/byte_reader.h"

#include <limits>

namespace cfgprof {

ByteView ByteReader::take_array(std::uint64_t count, std::size_t element_size, std::string_view field) {
  std::uint64_t size = 0;
  if (__builtin_mul_overflow(count, element_size, &size)) size = std::numeric_limits<std::uint64_t>::max();
  return take(size, field);
}

std::uint64_t ByteReader::long_varint(std::string_view field) {
  std::uint64_t value = 0;
  for (unsigned shift = 0; shift < 64; shift += 7) {
    const auto byte = read<std::uint8_t>(field);
    if (shift == 63 && byte > 1) break;
    value |= std::uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return ok() ? value : 0;
  }
  reject(fmt::format("{} is longer than 64 bits", field));
  return 0;
}

std::int64_t ByteReader::signed_leb128(std::string_view field) {
  const std::size_t start = position();
  const std::uint64_t bits = varint(field);
  const std::size_t width = 7 * (position() - start);
  if (width == 0 || width >= 64) return static_cast<std::int64_t>(bits);
  return static_cast<std::int64_t>(bits << (64 - width)) >> (64 - width);
}

std::size_t ByteReader::count(std::string_view field) {
  const std::uint64_t elements = varint(field);
  if (elements <= remaining()) return elements;
  fail_truncated(elements, field);
  return 0;
}

std::string_view ByteReader::c_string(std::string_view field) {
  const std::string_view rest = as_text(bytes_.subspan(position_));
  const std::size_t length = rest.find('\0');
  if (length == std::string_view::npos) {
    fail_truncated(rest.size() + 1, field);
    return {};
  }
  position_ += length + 1;
  return rest.substr(0, length);
}

void ByteReader::reject(std::string_view why) {
  set_error({fmt::format("at offset {:#x}: {}", origin_ + position_, why)});
}

Result<> ByteReader::status() const {
  if (error_) return Failure(*error_);
  return {};
}

void ByteReader::fail_truncated(std::uint64_t size, std::string_view field) {
  set_error({fmt::format("{} at offset {:#x}: need {} bytes, have {}", field, origin_ + position_, size, remaining())});
}

void ByteReader::set_error(Error error) {
  if (!error_) error_ = std::move(error);
  position_ = bytes_.size();
}

}  // namespace cfgprof
