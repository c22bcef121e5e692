#include "output/formats/file_formats.h"
#include "query/pgo/gcc_layout.h"
#include "query/pgo/gcc_names.h"
#include "query/pgo/line_profile.h"
#include "support/check.h"
#include "support/test_profile.h"

namespace cfgprof::test {
namespace {

struct Line {
  std::uint32_t number;
  std::uint32_t discriminator;
};

/// Of a function `f`, declared on line 10, whose two blocks each have one line.
std::string profile_of(Line first, Line second, std::uint64_t count, LineDialect dialect = LineDialect::Clang) {
  FunctionProfile function = test_profile(TestCfg{{"first", "second"}}, {count, count});
  function.source = {.files = {"f.c"}, .functions = {{.name = "f", .linkage_name = "f", .line = 10}}};
  for (const Line line : {first, second}) {
    const auto position = static_cast<std::uint32_t>(function.source.positions.size());
    function.source.positions.push_back({.line = line.number, .discriminator = line.discriminator});
    function.source.position_of.insert(function.source.position_of.end(), 4, position);
  }
  const SymbolTable symbols;
  LineProfile lines(dialect, {}, symbols);
  REQUIRE(lines.add(function));
  SampleProfile profile;
  lines.add_to(profile);
  return llvm_profile(profile);
}

TEST_CASE("Clang's discriminators are unpacked, and an unrolled line counts each of its runs") {
  constexpr std::uint32_t kBase3Repeats4 = (3 << 1) | (4 << 8);
  constexpr std::uint32_t kBase40 = ((40 & 0x1f) | 0x20 | (1 << 6)) << 1;
  CHECK(profile_of({11, kBase3Repeats4}, {12, kBase40}, 5) == "f:40:5\n 1.3: 20\n 2.40: 5\n");
  CHECK(profile_of({11, 6}, {11, 1 | (8 << 2)}, 5) == "f:40:5\n 1: 40\n 1.3: 5\n");
  CHECK(profile_of({11, 6}, {12, 0}, 5, LineDialect::Gcc) == "f:40:5\n 1.6: 5\n 2: 5\n");
}

TEST_CASE("GCC 16's copies of a line add up, and a vectorised line counts each of its lanes") {
  constexpr std::uint32_t kCopy = 1 << 15;
  CHECK(profile_of({11, 3}, {11, 3}, 5, LineDialect::Gcc16) == "f:40:5\n 1.3: 5\n");
  CHECK(profile_of({11, 3 | kCopy}, {11, 3 | (2 * kCopy)}, 5, LineDialect::Gcc16) == "f:40:5\n 1.3: 10\n");
  CHECK(profile_of({11, 3 | (8 << 8) | kCopy}, {11, 3}, 5, LineDialect::Gcc16) == "f:40:5\n 1.3: 45\n");
}

TEST_CASE("only a function's own unified constructor or destructor is renamed") {
  CHECK(compiled_variant("_ZN3FooC4Ei") == "_ZN3FooC2Ei");
  CHECK(compiled_variant("_ZN3MD4D4Ev") == "_ZN3MD4D2Ev");
  CHECK(compiled_variant("_ZN3FooCI43BarEi") == "_ZN3FooCI23BarEi");
  CHECK(compiled_variant("_ZZN3FooC4EvEN5LocalC4Ev") == "_ZZN3FooC4EvEN5LocalC2Ev");
  CHECK(compiled_variant("_ZN3BoxIZN3FooC4EvE5LocalEC4Ev") == "_ZN3BoxIZN3FooC4EvE5LocalEC2Ev");
  for (const std::string name : {"_ZN3RC44initEv", "_ZN1C4sizeEv", "_ZZN3FooC4EvENKUlvE_clEv", "_ZN3FooC1Ev", "MD4"}) {
    CHECK(compiled_variant(name) == name);
  }
}

TEST_CASE("a line before its function wraps round, and line 0 is left out") {
  CHECK(profile_of({9, 0}, {0, 0}, 5) == "f:40:5\n 65535: 5\n");
}

TEST_CASE("large counts are scaled to fit a branch weight") {
  CHECK(profile_of({11, 0}, {11, 0}, std::uint64_t{1} << 60) == "f:2147483648:268435456\n 1: 268435456\n");
}

TEST_CASE("the probes of a function that changed between builds are not mixed") {
  FunctionBody sum;
  for (const std::uint64_t checksum : {1, 2, 1}) sum += {.entries = 10, .checksum = checksum};
  CHECK(sum.entries == 20);
}

TEST_CASE("for GCC 16, only the hottest target stays inlined at an indirect call") {
  SampleProfile profile;
  profile["main"].inlined_at({3}, "rare") = {.entries = 10, .total = 10};
  profile["main"].inlined_at({3}, "usual") = {.entries = 90, .total = 90};
  arrange_for_gcc(profile, 16);
  REQUIRE(profile["main"].inlined.size() == 1);
  CHECK(profile["main"].inlined.front().name == "usual");
  CHECK(profile["main"].places[{3}].targets == std::map<std::string, double>{{"rare", 10}});
  CHECK(profile["rare"].entries == 10);
}

}  // namespace
}  // namespace cfgprof::test
