#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "collect/lookahead/trace.h"

namespace cfgprof {

/// Estimates how long a thread takes to run a trace's instructions. A timer finds slow code more often than quick code,
/// so a trace stands for as many executions as would fill its tick's period.
class TraceDuration {
 public:
  /// Learns from each trace which branches are predictable. `instruction_nanoseconds` is from CoreSpeed.
  double nanoseconds(const TraceHeader& header, std::span<const TraceBranch> branches, double instruction_nanoseconds);

 private:
  /// The taken branch that ends a straight run, as expected after some earlier ones.
  struct Guess {
    std::uint16_t context = 0;
    std::uint8_t branch = 0;  // a hash
    std::uint8_t confidence = 0;
  };
  static constexpr int kIndexBits = 13;
  /// How many earlier taken branches each table of guesses looks at.
  static constexpr std::array<int, 3> kHistories = {0, 5, 20};

  bool is_surprise(std::uint64_t start, std::uint64_t history, std::uint8_t branch);

  std::vector<Guess> guesses_ = std::vector<Guess>(kHistories.size() << kIndexBits);
};

}  // namespace cfgprof
