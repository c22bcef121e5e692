#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "model/code/cfg.h"

namespace cfgprof {

/// A noisy measure of how often a block ran: `events` is a Poisson count whose mean is the block's executions, times
/// `exposure`, times an unknown log-normal factor.
struct Reading {
  BlockId block{};
  double events = 0;
  double exposure = 0;  // positive
  double variance = 0;  // of the factor's logarithm; positive
  double worth = 1;     // less if other readings share its errors
};

/// The times that an edge was seen to be chosen over its siblings.
struct Outcomes {
  std::uint64_t seen = 0;
  double worth = 0;  // as a number of independent, unbiased observations
};

/// Whether the block ends the function's run, by a way that is no edge. Any edges that it has are those of exceptions.
inline bool leaves(const Block& block) { return block.end == BlockEnd::Return || block.end == BlockEnd::NoReturn; }

/// What the evidence says about one function, in terms that no longer depend on its source.
struct Observations {
  std::vector<Reading> readings;   // any number for each block; none if the function has no evidence
  std::vector<Outcomes> outcomes;  // for each edge
  std::vector<Outcomes> exits;     // for each block that `leaves`; may be empty
  /// Whether outcomes come from traces, which miss none on their way.
  bool is_traced = false;
  /// A bias that more evidence would not remove, as the number of outcomes that have as much noise.
  double most_certainty = std::numeric_limits<double>::infinity();
};

}  // namespace cfgprof
