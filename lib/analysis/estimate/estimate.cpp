#include "analysis/estimate/estimate.h"

#include <algorithm>
#include <utility>

#include "analysis/estimate/heuristics.h"
#include "graph/infrequent.h"
#include "graph/propagate.h"

namespace cfgprof {
namespace {

std::vector<Probability> edge_probabilities(const Cfg& cfg, std::span<const double> edge_weights) {
  std::vector<Probability> probabilities(cfg.edges.size(), Probability::one());
  std::vector<double> weights;
  for (const Block& block : cfg.blocks) {
    // Calls do not end blocks, so a block that returns can have edges to landing pads. The return gets the remaining
    // probability.
    const bool returns = block.end == BlockEnd::Return;
    if (block.edge_count < (returns ? 1U : 2U)) continue;
    const std::span<const double> own = edge_weights.subspan(block.first_edge, block.edge_count);
    weights.assign(own.begin(), own.end());
    if (returns) weights.push_back(1);
    std::copy_n(Probability::distribute(weights).begin(), block.edge_count, probabilities.begin() + block.first_edge);
  }
  return probabilities;
}

std::vector<Frequency> block_frequencies(const Digraph& graph, const LoopNest& nest,
                                         std::span<const Probability> probabilities) {
  std::vector<double> weights(probabilities.size());
  std::ranges::transform(probabilities, weights.begin(), &Probability::to_double);
  std::vector<Frequency> frequencies(graph.node_count());
  std::ranges::transform(propagate(graph, nest, weights), frequencies.begin(), [](double visits) {
    return Frequency::from_double(visits * StaticEstimate::kEntry.to_double());
  });
  return frequencies;
}

}  // namespace

StaticEstimate estimate(const Cfg& cfg, Strategy strategy) {
  const Digraph graph = Digraph::of(cfg);
  LoopNest nest = find_loops(graph);
  StaticEstimate result;
  if (strategy == Strategy::Uniform) {
    result.probabilities = edge_probabilities(cfg, std::vector<double>(cfg.edges.size(), 1));
    result.frequencies.assign(cfg.blocks.size(), StaticEstimate::kEntry);
  } else {
    result.probabilities = edge_probabilities(cfg, heuristic_weights(cfg, graph, nest));
    result.frequencies = block_frequencies(graph, nest, result.probabilities);
  }
  result.loops = std::move(nest.forest);
  return result;
}

FunctionProfile static_profile(AnalysedFunction function, double infrequent_share) {
  const StaticEstimate& estimated = function.estimate;
  FunctionProfile profile{.cfg = std::move(function.cfg), .loops = std::move(function.estimate.loops)};

  const double entry = std::max(estimated.frequencies[index_of(profile.cfg.entry)].to_double(), 1.0);
  const double scale = StaticEstimate::kEntry.to_double() / entry;
  profile.blocks.reserve(estimated.frequencies.size());
  for (const Frequency frequency : estimated.frequencies) {
    profile.blocks.push_back({.count = Frequency::from_double(frequency.to_double() * scale)});
  }
  profile.entries = StaticEstimate::kEntry;
  mark_infrequent(profile.blocks, infrequent_share);

  profile.edges.reserve(estimated.probabilities.size());
  for (std::size_t edge = 0; edge < estimated.probabilities.size(); ++edge) {
    const Probability probability = estimated.probabilities[edge];
    profile.edges.push_back({.count = profile.blocks[index_of(profile.cfg.edges[edge].from)].count * probability,
                             .probability = probability.to_double(),
                             .static_probability = probability.to_double()});
  }
  return profile;
}

}  // namespace cfgprof
