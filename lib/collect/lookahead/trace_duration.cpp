#include "collect/lookahead/trace_duration.h"

#include <algorithm>
#include <bitset>

namespace cfgprof {
namespace {

// In simple instructions, as CoreSpeed times them. docs/internals/lookahead.md says how these figures were found.
constexpr double kInstruction = 0.45;
constexpr double kTakenBranch = 2.1;
constexpr double kDistinctRun = 0.45;  // that the core must fetch and decode
constexpr double kLine = 4.2;
constexpr double kChainedCycle = 2.6;
constexpr double kSlowOperation = 60;
constexpr double kMisprediction = 52;
// The stall that drew the tick is over when the trace begins. Code whose traces are all short must not pay it for each.
constexpr double kInterruptedStall = 160;
constexpr double kMaxStallPerInstruction = 1;

/// The first few have too little history to be judged.
constexpr std::size_t kUnjudgedBranches = 3;
constexpr int kHistoryBitsPerBranch = 2;
constexpr unsigned kMaxConfidence = 3;
constexpr int kRunHashBits = 12;

constexpr std::uint64_t mixed(std::uint64_t first, std::uint64_t second) {
  return ((first * 0xff51afd7ed558ccd) + second) * 0x9e3779b97f4a7c15;
}

}  // namespace

/// As in a CPU, the longest history that has been right before decides. Code that was never seen is no surprise.
bool TraceDuration::is_surprise(std::uint64_t start, std::uint64_t history, std::uint8_t branch) {
  std::array<Guess*, kHistories.size()> guesses{};
  std::array<std::uint16_t, kHistories.size()> contexts{};
  bool wrong = false;
  for (std::size_t table = 0; table < kHistories.size(); ++table) {
    const std::uint64_t key = mixed(history % (1ULL << (kHistoryBitsPerBranch * kHistories[table])), start);
    guesses[table] = &guesses_[(table << kIndexBits) + (key >> (64 - kIndexBits))];
    contexts[table] = static_cast<std::uint16_t>(key >> 24);
    const Guess& guess = *guesses[table];
    if (guess.context == contexts[table] && (table == 0 || guess.confidence > 0)) wrong = guess.branch != branch;
  }
  for (std::size_t table = 0; table < kHistories.size(); ++table) {
    Guess& guess = *guesses[table];
    const bool known = guess.context == contexts[table];
    if (known && guess.branch == branch) {
      if (guess.confidence < kMaxConfidence) ++guess.confidence;
    } else if (known && guess.confidence > 0) {
      --guess.confidence;
    } else if (known || wrong || table == 0) {
      guess = {.context = contexts[table], .branch = branch};
    }
  }
  return wrong;
}

double TraceDuration::nanoseconds(const TraceHeader& header, std::span<const TraceBranch> branches,
                                  double instruction_nanoseconds) {
  std::bitset<1 << kRunHashBits> runs;
  std::uint64_t start = header.first;
  std::uint64_t history = 0;
  std::size_t surprises = 0;
  for (std::size_t index = 0; index < branches.size(); ++index) {
    const TraceBranch& branch = branches[index];
    const std::uint64_t hash = mixed(branch.from, branch.to);
    if (is_surprise(start, history, static_cast<std::uint8_t>(hash >> 56)) && index >= kUnjudgedBranches) ++surprises;
    runs.set(mixed(start, 0) >> (64 - kRunHashBits));
    history = (history << kHistoryBitsPerBranch) ^ (hash >> 56);
    start = branch.to;
  }
  const double work = (kInstruction * header.steps) + (kTakenBranch * header.branch_count) +
                      (kDistinctRun * static_cast<double>(runs.count())) + (kLine * header.lines);
  const double stalls = std::min(kInterruptedStall, kMaxStallPerInstruction * header.steps) +
                        (kSlowOperation * header.slow_operations) + (kMisprediction * static_cast<double>(surprises));
  // A core does its other work while it waits for a chain of results.
  return instruction_nanoseconds * (std::max(work, kChainedCycle * header.chained_cycles) + stalls);
}

}  // namespace cfgprof
