#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "collect/lookahead/trace.h"

namespace cfgprof {

/// Simulates how a CPU predicts each jump of the traces. docs/internals/findings.md describes it.
class JumpPredictor {
 public:
  /// Trains on a trace, and returns a number of mispredictions for each of its branches. Only taken branches are
  /// stored, so a jump's mispredictions when it falls through are reported the next time that it is taken. `program`
  /// tells apart the code of programs that are loaded at one address.
  std::vector<std::uint8_t> mispredictions_in(std::uint64_t program, const TraceHeader& header,
                                              std::span<const TraceBranch> branches);

 private:
  /// 0 for falling through, and otherwise a hash of the target.
  using Outcome = std::uint8_t;

  struct Prediction {
    std::uint16_t tag = 0;  // 0 if the entry is free
    Outcome outcome = 0;
    std::uint8_t confidence = 0;
  };
  struct Jump {
    Prediction usual;
    std::uint16_t unreported = 0;  // mispredictions, in parts of kWhole
    bool varies = false;
  };
  /// The jumps that have been seen taken in 64 bytes of code. As to a CPU, the others do not exist.
  struct Line {
    std::uint64_t key = 0;
    std::uint64_t jumps = 0;  // a bit for each byte
  };

  static constexpr unsigned kWhole = 16;
  static constexpr int kLineBits = 12;
  static constexpr int kJumpBits = 14;
  static constexpr int kContextBits = 12;
  /// The history of each table, in taken branches.
  static constexpr std::array<std::size_t, 5> kHistories{2, 5, 12, 28, 64};

  void start_run(std::size_t index);
  /// The known jumps from `start` up to `end` fell through.
  void pass(std::uint64_t start, std::uint64_t end);
  Jump& run_jump(std::uint64_t address, Outcome outcome);
  /// Trains the tables of contexts, and returns what they predicted.
  Outcome predict_in_context(std::uint64_t key, Outcome usual, Outcome outcome);
  Line& line_of(std::uint64_t address);

  std::vector<Line> lines_ = std::vector<Line>(1 << kLineBits);
  std::vector<Jump> jumps_ = std::vector<Jump>(1 << kJumpBits);
  std::vector<Prediction> contexts_ = std::vector<Prediction>(kHistories.size() << kContextBits);

  // Of the current trace.
  std::uint64_t program_ = 0;
  std::vector<std::uint64_t> path_;  // a rolling hash of its first 0, 1, ... branches
  std::array<std::uint64_t, kHistories.size()> histories_{};
  std::size_t usable_tables_ = 0;  // those whose history it has reached
  unsigned weight_of_miss_ = 0;    // in parts of kWhole
};

}  // namespace cfgprof
