#include "binary/elf/xz.h"

#include <lzma.h>

#include <random>

#include "support/catch.h"

namespace cfgprof::test {
namespace {

/// Compresses with a dictionary of 256 KiB, and starts a new block after every `block_bytes`.
Bytes xz_of(ByteView plain, std::size_t block_bytes) {
  Bytes packed(1024 + 100 * (plain.size() / block_bytes) + 2 * plain.size());
  lzma_stream stream{};
  REQUIRE(lzma_easy_encoder(&stream, 0, LZMA_CHECK_CRC64) == LZMA_OK);
  stream.next_in = plain.data();
  stream.next_out = packed.data();
  stream.avail_out = packed.size();
  while (stream.total_in < plain.size()) {
    stream.avail_in = std::min(block_bytes, plain.size() - stream.total_in);
    REQUIRE(lzma_code(&stream, LZMA_FULL_FLUSH) == LZMA_STREAM_END);
  }
  REQUIRE(lzma_code(&stream, LZMA_FINISH) == LZMA_STREAM_END);
  packed.resize(stream.total_out);
  lzma_end(&stream);
  return packed;
}

TEST_CASE("xz gives back what was compressed, or nothing if that is too large or damaged") {
  std::mt19937 random(7);  // NOLINT(cert-msc32-c, cert-msc51-cpp, bugprone-random-generator-seed)
  for (int round = 0; round < 40; ++round) {
    // The start comes again at the end, for a match that reaches back as far as any can.
    Bytes plain(100 + random() % 20000);
    for (std::uint8_t& byte : plain) byte = static_cast<std::uint8_t>(random() % 16);
    std::copy_n(plain.begin(), 50, plain.end() - 50);
    const Bytes packed = xz_of(plain, round % 2 == 0 ? plain.size() : 3000);
    REQUIRE(decompress_xz(packed, plain.size()) == plain);
    REQUIRE_FALSE(decompress_xz(packed, plain.size() - 1).has_value());
    REQUIRE_FALSE(decompress_xz(ByteView(packed).first(random() % packed.size()), plain.size()).has_value());
    for (int flip = 0; flip < 20; ++flip) {
      Bytes damaged = packed;
      damaged[random() % damaged.size()] ^= 1;
      REQUIRE(decompress_xz(damaged, plain.size()).value_or(plain) == plain);
    }
  }
}

}  // namespace
}  // namespace cfgprof::test
