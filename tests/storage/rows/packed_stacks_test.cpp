#include "storage/rows/packed_stacks.h"

#include <cmath>
#include <random>

#include "base/bytes/compression.h"
#include "storage/rows/packed_functions.h"
#include "support/check.h"

namespace cfgprof::test {
namespace {

/// With every kind of frame, and numbers at the extremes. Weights are exact as floats.
StackTree odd_tree(std::mt19937_64& random, int stacks) {
  StackAccumulator sums;
  for (int number = 0; number < stacks; ++number) {
    std::vector<CodeLocation> code(number == 9 ? 2 * kMaxStackDepth : random() % 5);
    for (CodeLocation& at : code)
      at = {module_index(3 * (random() % 3)), FileOffset{random() % 2 == 0 ? (random() % 4) - 2 : random()}};
    sums.add(sums.stack(std::string(random() % 3, '\0'), number % 3 == 0, code), random() >> (10 + (random() % 54)),
             static_cast<double>(random() % 4096));
  }
  return sums.take();
}

Result<StackTree> repacked(const StackTree& tree) {
  const PackedStacks packed = pack_stacks(tree);
  return unpack_stacks(packed.bytes, packed.modules);
}

/// Changes a byte inside the compressed frame, where the checksum would not tell.
Bytes with_damage(std::mt19937_64& random, ByteView packed) {
  Bytes plain = must(decompress(packed, 1 << 20));
  plain[random() % plain.size()] = static_cast<std::uint8_t>(random() >> (random() % 64));
  if (random() % 8 == 0) plain.resize(random() % plain.size());
  return compress(plain);
}

TEST_CASE("a tree is unpacked as it was packed") {
  const int stacks = GENERATE(0, 1, 5, 20, 400);
  std::mt19937_64 random(stacks);
  const StackTree tree = odd_tree(random, stacks);
  CHECK(must(repacked(tree)) == tree);
}

TEST_CASE("what is not a valid tree is refused") {
  const StackFrame thread{.kind = FrameKind::Thread};
  CHECK_THAT(error_of(repacked({{}, {thread}})), Catch::Contains("thread does not exist"));
  CHECK_THAT(error_of(repacked({{"a"}, {thread, {.parent = 5}}})), Catch::Contains("parent does not exist"));
  CHECK_THAT(error_of(repacked({{"a"}, {thread, {.parent = 0}, {1, FrameKind::Truncated}}})),
             Catch::Contains("middle"));
  CHECK_THAT(error_of(repacked({{"a"}, {thread, {.parent = 0, .weight = -1}}})), Catch::Contains("weight"));
  CHECK_THAT(error_of(unpack_stacks(pack_stacks({{"a"}, {thread, {.parent = 0}}}).bytes, {})),
             Catch::Contains("modules"));
  StackTree deep{{"a"}, {thread}};
  for (std::uint32_t parent = 0; parent < kMaxStackDepth + 2; ++parent) deep.frames.push_back({.parent = parent});
  CHECK_THAT(error_of(repacked(deep)), Catch::Contains("too deep"));
}

TEST_CASE("damaged stacks are refused, or else safe to sum") {
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed)
  const PackedStacks packed = pack_stacks(odd_tree(random, 8));
  int refused = 0;
  StackSum sum(1100);
  for (int left = 3000; left > 0; --left) {
    const Result<StackTree> tree = unpack_stacks(with_damage(random, packed.bytes), packed.modules);
    if (tree) sum.add(*tree);
    refused += tree ? 0 : 1;
  }
  CHECK(refused > 1000);
  CHECK(std::ranges::all_of(sum.take().frames, [](const StackFrame& frame) { return std::isfinite(frame.weight); }));
}

TEST_CASE("damaged compiled code is refused, or else its lines have files") {
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed)
  const CompiledCode code{{1, 2, 3}, {"a", ""}, {{0, 1, 7, 2}, {2, 0, UINT32_MAX, 0}}};
  const Bytes packed = pack_compiled_code(code);
  const FileOffset slot = function_slot("f");
  CHECK(*must(unpack_function(slot, "f", packed)).code == code);
  CHECK_THAT(error_of(unpack_function(slot + 1, "f", {})), Catch::Contains("slot"));
  for (int left = 500; left > 0; --left) {
    const Result<NamedFunction> function = unpack_function(slot, "f", with_damage(random, packed));
    if (!function) continue;
    for (const CompiledCode::Line& line : function->code->lines) REQUIRE(line.file < function->code->files.size());
  }
}

}  // namespace
}  // namespace cfgprof::test
