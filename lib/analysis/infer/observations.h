#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "analysis/infer/module_evidence.h"
#include "analysis/infer/trace_tallies.h"
#include "model/code/static_estimate.h"

namespace cfgprof {

/// A noisy measurement of how often a block ran, in a Poisson log-normal model: `events` is a Poisson count whose mean
/// is the block's executions, times `exposure`, times an unknown log-normal factor.
struct Measurement {
  BlockId block{};
  double events = 0;
  double exposure = 0;  // positive
  double variance = 0;  // of the factor's logarithm; positive
  double weight = 1;    // of its log-likelihood; below 1 if its errors are correlated with others
};

/// How often a jump was seen to take one of its edges.
struct Outcomes {
  std::uint64_t seen = 0;
  double effective_count = 0;  // the equivalent number of independent, unbiased outcomes
};

/// Whether the block returns, or calls a function that never does. Any edges that it has are exception edges.
inline bool exits_function(const Block& block) {
  return block.end == BlockEnd::Return || block.end == BlockEnd::NoReturn;
}

/// The evidence for one function, in a form that does not depend on its source.
struct Observations {
  std::vector<Measurement> measurements;  // any number for each block; none if the function has no evidence
  std::vector<Outcomes> outcomes;         // for each edge
  std::vector<Outcomes> exits;            // for each block that `exits_function`; may be empty
  /// Whether the outcomes come from traces, which record every jump on their path.
  bool is_traced = false;
  /// From 0 where traces reach their full length, to 1 where those that ended early have most of the weight.
  double shortness = 0;
  /// The source's systematic error, as the sample size that has the same variance. More evidence cannot exceed it.
  double max_effective_size = std::numeric_limits<double>::infinity();
  /// The variance of the logarithm of the error that all of the function's counts share, however many samples it has.
  double count_variance = 0;
};

/// Sets the outcomes, and adds measurements, from the traces that passed through a function. `traced_share` is the
/// share of the function's time that they sampled.
void observe_traces(const AnalysedFunction& function, const TraceTallies& tallies, const Source& source,
                    double traced_share, Observations& observations);

/// Adds measurements from where a function's ticks fell, and outcomes from the CPU flags that they saved. If
/// `traced_share` is positive, ticks from sources of traces are skipped, since the traces account for that time.
void observe_ticks(const Cfg& cfg, const ModuleEvidence& evidence, double traced_share, Observations& observations);

}  // namespace cfgprof
