#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "collect/lookahead/trace.h"

namespace cfgprof {

/// What a core must do to run a trace. Its duration is estimated from these.
struct TraceWork {
  double steps = 0;
  double taken_branches = 0;
  double distinct_runs = 0;  // that the core must fetch and decode
  double lines = 0;
  double chained_cycles = 0;
  double slow_operations = 0;
  double mispredictions = 0;  // by a simulated predictor
};

class WorkCounter {
 public:
  /// Also trains the simulated branch predictor on the trace.
  TraceWork work_of(const TraceHeader& header, std::span<const TraceBranch> branches);

 private:
  /// A predictor entry: the taken branch that is expected to end a straight run, after a given history.
  struct Prediction {
    std::uint16_t context = 0;
    std::uint8_t branch = 0;  // a hash
    std::uint8_t confidence = 0;
  };
  static constexpr int kIndexBits = 13;
  /// The history length of each predictor table, in taken branches.
  static constexpr std::array<int, 3> kHistories = {0, 5, 20};

  /// Trains the predictor on one branch. Returns whether it was mispredicted.
  bool predict_and_train(std::uint64_t start, std::uint64_t history, std::uint8_t branch);

  std::vector<Prediction> predictions_ = std::vector<Prediction>(kHistories.size() << kIndexBits);
};

}  // namespace cfgprof
