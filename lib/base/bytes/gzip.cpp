#include "base/bytes/gzip.h"

#define ZLIB_CONST
#include <zlib.h>

#include <new>

#include "base/bytes/bytes.h"

namespace cfgprof {
namespace {
constexpr int kGzipWindow = MAX_WBITS + 16;  // adding 16 selects the gzip wrapper
}

std::string gzipped(std::string_view plain) {
  constexpr int kMemoryLevel = 8;
  z_stream stream{};
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, kGzipWindow, kMemoryLevel, Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
  std::string packed(deflateBound(&stream, plain.size()), '\0');
  stream.next_in = as_bytes(plain).data();
  stream.avail_in = static_cast<uInt>(plain.size());
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = static_cast<uInt>(packed.size());
  deflate(&stream, Z_FINISH);  // with that much room it cannot fail
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  return packed;
}

std::string gunzipped_start(std::string_view packed, std::size_t size) {
  z_stream stream{};
  if (inflateInit2(&stream, kGzipWindow) != Z_OK) throw std::bad_alloc();
  std::string plain(size, '\0');
  stream.next_in = as_bytes(packed).data();
  stream.avail_in = static_cast<uInt>(packed.size());
  stream.next_out = reinterpret_cast<Bytef*>(plain.data());
  stream.avail_out = static_cast<uInt>(plain.size());
  inflate(&stream, Z_SYNC_FLUSH);
  plain.resize(stream.total_out);
  inflateEnd(&stream);
  return plain;
}

}  // namespace cfgprof
