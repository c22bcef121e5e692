#include "model/evidence/stack_accumulator.h"

#include <algorithm>
#include <random>

#include "support/catch.h"

namespace cfgprof::test {
namespace {

struct SampledStack {
  std::string thread;
  bool is_truncated = false;
  std::vector<CodeLocation> code;
};

std::vector<SampledStack> random_sampled_stacks(std::mt19937& random) {
  std::vector<SampledStack> stacks(random() % 200);
  for (SampledStack& stack : stacks) {
    stack = {std::string(1, static_cast<char>('a' + (random() % 3))), random() % 4 == 0};
    for (std::size_t depth = 1 + (random() % 5); depth > 0; --depth) {
      stack.code.push_back({module_index(random() % 2), FileOffset{random() % 3}});
    }
  }
  return stacks;
}

StackTree tree_of_samples(std::span<const SampledStack> stacks) {
  StackAccumulator sums;
  for (const SampledStack& stack : stacks) sums.add(sums.stack(stack.thread, stack.is_truncated, stack.code), 1, 2);
  return sums.take();
}

TEST_CASE("a tree of stacks does not depend on their order, or on how they were split into trees") {
  std::mt19937 random(1);  // NOLINT(cert-msc32-c, cert-msc51-cpp)
  for (int round = 0; round < 100; ++round) {
    std::vector<SampledStack> stacks = random_sampled_stacks(random);
    const StackTree whole = tree_of_samples(stacks);
    std::shuffle(stacks.begin(), stacks.end(), random);
    StackAccumulator halves;
    halves.add(tree_of_samples(std::span(stacks).first(stacks.size() / 2)));
    halves.add(tree_of_samples(std::span(stacks).subspan(stacks.size() / 2)));
    REQUIRE(halves.take() == whole);

    std::uint64_t count = 0;
    for (const StackFrame& frame : whole.frames) count += frame.count;
    REQUIRE(count == stacks.size());
  }
}

TEST_CASE("a stack that is too deep loses only its middle") {
  SampledStack deep{"main"};
  for (std::uint64_t depth = 0; depth < 1000; ++depth) deep.code.push_back({{}, FileOffset{depth}});
  const std::vector<StackFrame> frames = tree_of_samples({&deep, 1}).frames;
  REQUIRE(frames.size() == 1 + kMaxStackDepth);
  CHECK(frames[1].at.offset == FileOffset{999});
  CHECK(frames.back().at.offset == FileOffset{0});
  CHECK(frames.back().count == 1);
  CHECK(std::ranges::count(frames, FrameKind::Folded, &StackFrame::kind) == 1);
}

}  // namespace
}  // namespace cfgprof::test
