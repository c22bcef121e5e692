#include "binary/debug/stored_lines.h"

#include <fmt/format.h>

#include <random>

#include "base/bytes/compression.h"
#include "support/check.h"

namespace cfgprof::test {
namespace {

/// A function with random inline chains, over a few files and names that other functions have too.
struct RandomLines {
  RandomLines(std::mt19937_64& random, std::uint64_t start) : range{ElfAddress{start}, ElfAddress{start}} {
    const auto below = [&](std::size_t limit) { return static_cast<std::uint32_t>(random() % limit); };
    for (int i = 0; i < 3; ++i) source.files.push_back(fmt::format("/{}.c", below(4)));
    for (int i = 0; i < 4; ++i) {
      const std::uint32_t name = below(5);
      source.functions.push_back({fmt::format("f{}", name), fmt::format("_Z2f{}", name), below(3), below(3)});
    }
    for (std::size_t i = 0; i < 12; ++i) {
      source.positions.push_back({below(4), below(3), below(3), below(2), below(2) * UINT32_MAX,
                                  i > 0 && below(2) == 0 ? std::optional(below(i)) : std::nullopt});
    }
    for (int i = 0; i < 40; ++i) {
      instructions.push_back({.address = std::exchange(range.end, range.end + 2 + below(9))});
      source.position_of.push_back(below(8) == 0 ? std::nullopt : std::optional(below(12)));
    }
  }
  [[nodiscard]] PackedLines packed() const {
    return pack_lines(range, instructions, source, std::vector<SourceVersion>(3, {"digest", true}));
  }

  ElfRange range;
  std::vector<Instruction> instructions;
  SourceMap source;
};

std::string chain_at(const SourceMap& source, std::size_t instruction) {
  std::string text;
  for (const SourcePosition* at = source.innermost(instruction); at != nullptr; at = source.caller_of(*at)) {
    const SourceFunction& function = source.functions.at(at->function);
    text += fmt::format("{} {} {}:{} at {}:{}:{}.{}; ", function.name, function.linkage_name,
                        source.files.at(function.file), function.line, source.files.at(at->file), at->line, at->column,
                        at->discriminator);
  }
  return text;
}

TEST_CASE("stored lines give each byte of an instruction its inline chain, and other code none") {
  std::mt19937_64 random(GENERATE(range(0, 30)));
  std::vector<PackedLines> packed;
  std::vector<Instruction> asked;
  std::vector<std::string> expected;
  for (const std::uint64_t start : {0x1000, 0x2000, 0x3000}) {
    const RandomLines function(random, start);
    packed.push_back(function.packed());
    for (std::size_t i = random() % 3; i < function.instructions.size(); i += 1 + random() % 3) {
      asked.push_back({.address = function.instructions[i].address + random() % 2});
      expected.push_back(chain_at(function.source, i));
    }
    asked.push_back({.address = function.range.end});
    expected.emplace_back();
  }
  StoredLines stored(packed, {});
  const SourceMap source = stored.map(asked);
  for (std::size_t i = 0; i < asked.size(); ++i) CHECK(chain_at(source, i) == expected[i]);
  CHECK(source.files.size() <= 4);
  CHECK(stored.version_of(source.files.at(0)).digest == "digest");
}

TEST_CASE("damaged stored lines never give an index that is out of range, or an endless chain") {
  std::mt19937_64 random(GENERATE(range(0, 200)));
  const RandomLines function(random, 0x1000);
  Bytes plain = must(decompress(function.packed().compressed, PackedLines::kMaxBytes));
  plain[random() % plain.size()] = static_cast<std::uint8_t>(random() % 20);
  const SourceMap source = StoredLines({{function.range, compress(plain)}}, {}).map(function.instructions);
  for (std::size_t i = 0; i < source.positions.size(); ++i)
    REQUIRE(source.positions[i].inlined_at.value_or(0) < std::max<std::size_t>(i, 1));
  for (std::size_t i = 0; i < function.instructions.size(); ++i) CHECK_NOTHROW(chain_at(source, i));
}

}  // namespace
}  // namespace cfgprof::test
