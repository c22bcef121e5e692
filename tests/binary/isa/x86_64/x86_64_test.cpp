#include <rapidcheck.h>

#include <array>
#include <random>

#include "binary/isa/condition_flags.h"
#include "binary/isa/isa.h"
#include "binary/isa/x86_64/zydis_decoder.h"
#include "support/check.h"

namespace cfgprof::test {
namespace {

const Isa& x86() { return *find_isa(Architecture::X86_64); }

}  // namespace

TEST_CASE("a cached form decodes as Zydis does, whatever its displacement, immediate and address") {
  CHECK(rc::check([](std::uint32_t seed) {
    std::mt19937_64 random(seed);
    std::vector<std::uint8_t> bytes(15);
    // Only the end changes each time, so that forms recur with other displacements and constants.
    for (std::size_t round = 0; round < 300; ++round) {
      for (std::size_t i = round % 10; i < bytes.size(); ++i) bytes[i] = static_cast<std::uint8_t>(random());
      const ElfAddress address{random() >> 16};
      const ByteView code = ByteView(bytes).first(random() % 4 == 0 ? 1 + (random() % bytes.size()) : bytes.size());
      RC_ASSERT(x86().decode(code, address) == x86_64::decode_with_zydis(code, address).decoded);
    }
  }));
}

TEST_CASE("each condition holds exactly when the processor finds that it does") {
  CHECK(rc::check([](std::int8_t left, std::int8_t right) {
    std::uint64_t flags = 0;
    std::array<bool, 16> holds{};
    // In the order of `Condition`. The stack pointer steps over the red zone.
    asm volatile(R"(
      cmp %[right], %[left]
      .irp code, o, no, b, ae, e, ne, be, a, s, ns, p, np, l, ge, le, g
        set\code (%%rdi)
        lea 1(%%rdi), %%rdi
      .endr
      lea -16(%%rdi), %%rdi
      lea -128(%%rsp), %%rsp
      pushf
      pop %[flags]
      lea 128(%%rsp), %%rsp)"
                 : [flags] "=&r"(flags)
                 : [left] "q"(left), [right] "q"(right), "D"(holds.data())
                 : "memory", "cc");
    for (std::size_t i = 0; i < holds.size(); ++i) {
      RC_ASSERT(is_taken(static_cast<Condition>(i), flags & kConditionFlags) == holds[i]);
    }
  }));
  CHECK_FALSE(is_taken(Condition::Other, 0).has_value());
}

}  // namespace cfgprof::test
