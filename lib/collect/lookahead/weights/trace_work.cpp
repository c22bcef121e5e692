#include "collect/lookahead/weights/trace_work.h"

#include <bitset>

namespace cfgprof {
namespace {

/// The first branches of a trace have too little history to count as mispredicted.
constexpr std::size_t kWarmUpBranches = 3;
constexpr int kHistoryBitsPerBranch = 2;
constexpr unsigned kMaxConfidence = 3;
constexpr int kRunHashBits = 12;

constexpr std::uint64_t mix_hash(std::uint64_t first, std::uint64_t second) {
  return ((first * 0xff51afd7ed558ccd) + second) * 0x9e3779b97f4a7c15;
}

}  // namespace

/// As in a TAGE predictor, the longest history that has been right before decides. A branch that was never seen does
/// not count as mispredicted.
bool WorkCounter::predict_and_train(std::uint64_t start, std::uint64_t history, std::uint8_t branch) {
  std::array<Prediction*, kHistories.size()> predictions{};
  std::array<std::uint16_t, kHistories.size()> contexts{};
  bool wrong = false;
  for (std::size_t table = 0; table < kHistories.size(); ++table) {
    const std::uint64_t key = mix_hash(history % (1ULL << (kHistoryBitsPerBranch * kHistories[table])), start);
    predictions[table] = &predictions_[(table << kIndexBits) + (key >> (64 - kIndexBits))];
    contexts[table] = static_cast<std::uint16_t>(key >> 24);
    const Prediction& prediction = *predictions[table];
    if (prediction.context == contexts[table] && (table == 0 || prediction.confidence > 0))
      wrong = prediction.branch != branch;
  }
  for (std::size_t table = 0; table < kHistories.size(); ++table) {
    Prediction& prediction = *predictions[table];
    const bool known = prediction.context == contexts[table];
    if (known && prediction.branch == branch) {
      if (prediction.confidence < kMaxConfidence) ++prediction.confidence;
    } else if (known && prediction.confidence > 0) {
      --prediction.confidence;
    } else if (known || wrong || table == 0) {
      prediction = {.context = contexts[table], .branch = branch};
    }
  }
  return wrong;
}

TraceWork WorkCounter::work_of(const TraceHeader& header, std::span<const TraceBranch> branches) {
  std::bitset<1 << kRunHashBits> runs;
  std::uint64_t start = header.first;
  std::uint64_t history = 0;
  std::size_t mispredictions = 0;
  for (std::size_t index = 0; index < branches.size(); ++index) {
    const TraceBranch& branch = branches[index];
    const std::uint64_t hash = mix_hash(branch.from, branch.to);
    if (predict_and_train(start, history, static_cast<std::uint8_t>(hash >> 56)) && index >= kWarmUpBranches)
      ++mispredictions;
    runs.set(mix_hash(start, 0) >> (64 - kRunHashBits));
    history = (history << kHistoryBitsPerBranch) ^ (hash >> 56);
    start = branch.to;
  }
  return {.steps = static_cast<double>(header.steps),
          .taken_branches = static_cast<double>(header.branch_count),
          .distinct_runs = static_cast<double>(runs.count()),
          .lines = static_cast<double>(header.lines),
          .chained_cycles = static_cast<double>(header.chained_cycles),
          .slow_operations = static_cast<double>(header.slow_operations),
          .mispredictions = static_cast<double>(mispredictions)};
}

}  // namespace cfgprof
