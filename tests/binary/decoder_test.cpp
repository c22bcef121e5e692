#include "binary/isa/decoded_instruction.h"

#include <rapidcheck.h>

#include <random>

#include "binary/isa/x86_64/zydis_decoder.h"
#include "support/check.h"

namespace cfgprof::test {

TEST_CASE("a remembered form decodes as Zydis does, whatever its numbers and its address") {
  CHECK(rc::check([](std::uint32_t seed) {
    std::mt19937_64 random(seed);
    std::vector<std::uint8_t> bytes(15);
    // Only the end changes each time, so that forms come again with other displacements and constants.
    for (std::size_t round = 0; round < 300; ++round) {
      for (std::size_t i = round % 10; i < bytes.size(); ++i) bytes[i] = static_cast<std::uint8_t>(random());
      const ElfAddress address{random() >> 16};
      const ByteView code = ByteView(bytes).first(random() % 4 == 0 ? 1 + (random() % bytes.size()) : bytes.size());
      RC_ASSERT(decode(code, address) == decode_with_zydis(code, address).decoded);
    }
  }));
}

}  // namespace cfgprof::test
