#pragma once

#include <span>
#include <vector>

#include "graph/digraph.h"
#include "graph/loops.h"

namespace cfgprof {

/// The exit probability that is assumed for a loop with no exit.
constexpr double kEndlessLoopExit = 0.01;

/// How often each node runs for one visit to the graph. `probabilities` has one for each arc; if those of a node sum to
/// less than 1, the rest leaves the graph. The result is finite, and conserves flow unless the graph is so tangled that
/// solving it would take more than a few hundred steps an arc; then each loop is followed for at most 100 rounds.
std::vector<double> propagate(const Digraph& graph, const LoopNest& nest, std::span<const double> probabilities);

}  // namespace cfgprof
