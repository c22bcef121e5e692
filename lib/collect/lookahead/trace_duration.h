#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "collect/lookahead/trace.h"

namespace cfgprof {

/// Estimates how long a thread takes to run a trace's instructions. A timer hits slow code more often than fast code,
/// so a trace is weighted by the number of executions that would fill its tick's period.
class TraceDuration {
 public:
  /// Also trains the simulated branch predictor on the trace. `instruction_nanoseconds` is from CoreSpeed.
  double nanoseconds(const TraceHeader& header, std::span<const TraceBranch> branches, double instruction_nanoseconds);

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
