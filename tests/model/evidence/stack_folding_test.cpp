#include "model/evidence/stack_folding.h"

#include <fmt/format.h>

#include <cmath>
#include <random>

#include "model/evidence/evidence.h"
#include "support/check.h"

namespace cfgprof::test {
namespace {

constexpr std::size_t kLimit = 1100;
constexpr CodeLocation kCounted{module_index(1), {}};

/// Weights are whole numbers, so that their sums are exact.
StackTree random_tree(std::mt19937_64& random, int stacks, std::uint64_t threads) {
  StackAccumulator sums;
  while (stacks-- > 0) {
    const std::string thread = std::to_string(random() % threads);
    std::vector<CodeLocation> code(1 + (random() % 12));
    for (CodeLocation& at : code) at.offset = FileOffset{random() % (1 + (random() % 4))};
    const std::uint64_t count = 1 + (random() % (1U << (random() % 8)));
    sums.add(sums.stack(thread, random() % 8 == 0, code), count, static_cast<double>(count * (90 + (random() % 20))));
    if (random() % 50 == 0) sums.add(sums.stack(thread, false, {&kCounted, 1}), 0, 1);
  }
  return sums.take();
}

/// For each frame's path, the sums of the stacks that pass through it.
std::map<std::string, Tally> totals_by_path(const StackTree& tree, bool with_threads = true) {
  std::vector<std::string> paths;
  std::vector<Tally> totals;
  for (const StackFrame& frame : tree.frames) {
    if (frame.kind == FrameKind::Thread) {
      paths.push_back(with_threads ? tree.threads.at(raw(frame.at.offset)) : "");
    } else if (frame.kind == FrameKind::Code && frame.at != kCounted) {
      paths.push_back(paths.at(frame.parent) + ';' + std::to_string(raw(frame.at.offset)));
    } else {
      paths.push_back(paths.at(frame.parent) + (frame.kind == FrameKind::Code ? ";counted" : ";truncated"));
    }
    totals.push_back({.count = frame.count, .weight = frame.weight});
  }
  std::map<std::string, Tally> by_path;
  for (std::size_t position = totals.size(); position-- > 0;) {
    by_path[paths[position]] += totals[position];
    if (tree.frames[position].kind != FrameKind::Thread) totals[tree.frames[position].parent] += totals[position];
  }
  return by_path;
}

StackTree in_canonical_order(const StackTree& tree) {
  StackAccumulator sums;
  sums.add(tree);
  return sums.take();
}

TEST_CASE("a folded tree fits, invents no stack, keeps its totals, and moves less than two thresholds") {
  const int seed = GENERATE(range(0, 12));
  CAPTURE(seed);
  std::mt19937_64 random(seed);
  const StackTree whole = random_tree(random, 3000, 1 + (random() % 9));
  StackTree folded = whole;
  const double threshold = fold_stacks(folded, kLimit);
  CHECK(folded.frames.size() <= kLimit);
  CHECK(folded.frames.size() > kLimit * 2 / 3);
  CHECK(folded == in_canonical_order(folded));

  const auto before = totals_by_path(whole);
  auto after = totals_by_path(folded);
  double largest_move = 0;
  for (const auto& [path, total] : before) {
    largest_move = std::max(largest_move, std::abs(after[path].weight - total.weight));
    const bool is_exact =
        path.find(';') == std::string::npos || path.ends_with("truncated") || path.ends_with("counted");
    if (is_exact) CHECK(after[path] == total);
  }
  CHECK(largest_move < 2 * threshold);
  CHECK(after.size() == before.size());

  const StackTree once = folded;
  CHECK(fold_stacks(folded, kLimit) == 0);
  CHECK(folded == once);
}

TEST_CASE("light threads are merged only if they take too much room") {
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed)
  const std::uint64_t threads = GENERATE(30, 3000);
  StackAccumulator sums;
  sums.add(random_tree(random, 3000, threads));
  sums.add(sums.thread("busy"), 1, 1e6);
  sums.add(sums.thread("idle"), 1, 1);
  StackTree tree = sums.take();
  auto before = totals_by_path(tree, false);
  fold_stacks(tree, kLimit);
  CHECK(tree.frames.size() <= kLimit);
  auto after = totals_by_path(tree, false);
  for (const char* path : {"", ";truncated", ";counted"}) CHECK(after[path] == before[path]);
  auto by_thread = totals_by_path(tree);
  CHECK(by_thread["busy"].weight == 1e6);
  CHECK(by_thread.contains("idle") == (threads == 30));
  CHECK(by_thread.contains(std::string(kOtherThreads)) == (threads != 30));
}

TEST_CASE("a function that is spread thinly over many callers keeps its share through repeated folding") {
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed)
  StackSum sum(kLimit);
  for (int tree = 0; tree < 20; ++tree) {
    StackAccumulator stacks;
    for (int left = 500; left > 0; --left) {
      const CodeLocation caller{module_index(0), FileOffset{100 + random() % 1'000'000}};
      stacks.add(stacks.stack("main", false, std::array{CodeLocation{{}, FileOffset{1}}, caller}), 1, 1);
      stacks.add(stacks.stack("main", false, std::array{CodeLocation{{}, FileOffset{2}}, caller}), 1, 4);
    }
    sum.add(stacks.take());
  }
  const StackTree tree = sum.take();
  CHECK(tree.frames.size() <= kLimit);
  std::array<double, 3> weights{};
  for (const StackFrame& frame : tree.frames) {
    if (frame.count != 0) weights.at(raw(frame.at.offset)) += frame.weight;
  }
  CHECK(weights[1] + weights[2] == 50'000);
  CHECK(weights[1] == Approx(10'000).epsilon(0.3));
}

TEST_CASE("stacks that have no weight, or that are all of the greatest depth, are folded too") {
  const double weight = GENERATE(0, 1);
  StackAccumulator sums;
  for (std::uint64_t number = 0; number < 40; ++number) {
    const std::vector code(kMaxStackDepth + 9, CodeLocation{{}, FileOffset{number}});
    sums.add(sums.stack(std::to_string(number % 10), number % 3 == 0, code), 1, weight);
  }
  StackTree tree = sums.take();
  fold_stacks(tree, kLimit);
  CHECK(tree.frames.size() <= kLimit);
  CHECK(totals_by_path(tree, false)[""] == Tally{.count = 40, .weight = 40 * weight});
}

}  // namespace
}  // namespace cfgprof::test
