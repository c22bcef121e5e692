#include <limits>

#include "base/bytes/byte_reader.h"
#include "base/bytes/byte_writer.h"
#include "base/bytes/compression.h"
#include "support/check.h"
#include "support/properties.h"

namespace cfgprof::test {
namespace {

using Catch::Contains;

TEST_CASE("the reader reads what the writer wrote, and fails on every shorter prefix") {
  rc::prop("round trip", [](std::uint64_t number, std::int64_t signed_number, const std::string& text) {
    ByteWriter out;
    out.varint(number);
    out.signed_varint(signed_number);
    out.text(text);
    out.write(number);
    for (std::size_t size = 0; size <= out.view().size(); ++size) {
      ByteReader in(out.view().first(size));
      const std::tuple read{in.varint("a"), in.signed_varint("b"), in.text("c"), in.read<std::uint64_t>("d")};
      RC_ASSERT(in.ok() == (size == out.view().size()));
      RC_ASSERT(!in.ok() || read == std::tuple(number, signed_number, text, number));
    }
  });
}

TEST_CASE("the reader's first failure sticks, and names the field and its offset") {
  ByteReader in(as_bytes("abc"), 0x100);
  in.skip(1, "magic");
  CHECK(in.read<std::uint32_t>("length") == 0);
  CHECK(in.read<std::uint8_t>("kind") == 0);
  CHECK(error_of(in.status()) == "length at offset 0x101: need 4 bytes, have 2");
}

TEST_CASE("the reader refuses sizes that overflow or outrun the bytes") {
  ByteReader in(as_bytes("\x7fxyz"));
  SECTION("array") { CHECK(in.take_array(std::uint64_t{1} << 63, 2, "field").empty()); }
  SECTION("count") { CHECK(in.count("field") == 0); }
  SECTION("string") { CHECK(in.c_string("field").empty()); }
  CHECK_THAT(error_of(in.status()), Contains("field"));
}

TEST_CASE("a varint holds 64 bits and no more") {
  Bytes bytes(9, 0xff);
  bytes.push_back(1);
  CHECK(ByteReader(bytes).varint("size") == std::numeric_limits<std::uint64_t>::max());
  bytes.back() = 2;
  ByteReader in(bytes);
  CHECK(in.varint("size") == 0);
  CHECK_THAT(error_of(in.status()), Contains("longer than 64 bits"));
}

TEST_CASE("a damaged or oversized frame is refused") {
  const Bytes plain(1000, 7);
  Bytes frame = compress(plain);
  CHECK(must(decompress(frame, 1000)) == plain);
  CHECK_FALSE(decompress(frame, 999).has_value());
  frame.back() ^= 1;
  CHECK_THAT(error_of(decompress(frame, 1000)), Contains("damaged"));
}

}  // namespace
}  // namespace cfgprof::test
