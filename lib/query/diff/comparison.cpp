#include "query/diff/comparison.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "analysis/compare/block_matching.h"
#include "analysis/compare/odds_change.h"
#include "analysis/compare/significance.h"
#include "base/parallel.h"
#include "graph/infrequent.h"
#include "model/code/build_names.h"
#include "query/diff/function_matching.h"

namespace cfgprof {
namespace {

constexpr std::uint64_t kMinSamplesForGraph = 5;
/// A smaller change of a branch probability is not reported, however significant it is.
constexpr double kMinProbabilityChange = 0.01;

/// The inputs of one function's significance tests. They are kept until all functions are compared, because the
/// threshold depends on the total number of tests.
struct GraphEvidence {
  std::vector<TimePair> blocks;                  // by block of the new graph
  std::vector<std::optional<double>> distances;  // by edge of the new graph
  std::vector<double> rates;                     // by block: executions a CPU second, on the side with fewer
  std::size_t edge_tests = 0;                    // the two edges of a jump count as one test
};

const Module& module_of(const FunctionPair& pair) {
  return (pair.after.function ? pair.after : pair.before).build->module;
}

bool has_enough_for_graph(const FunctionInBuild& side) {
  return side.function != nullptr && side.function->id &&
         side.build->profile->program().has_graph(*side.function->id) &&
         side.function->place.samples >= kMinSamplesForGraph;
}

Result<FunctionProfile> described_profile(const FunctionInBuild& side) {
  const BuildProfile& build = *side.build->profile;
  ASSIGN_OR_RETURN(FunctionProfile result, build.profile(*side.function->id, kDefaultInfrequentShare));
  build.program().describe(result);
  return result;
}

std::vector<EdgeEvidence> edges_of(const FunctionInBuild& side, const FunctionProfile& profile) {
  return edge_evidence_of(profile, side.build->profile->evidence(), side.function->design_effect());
}

BuildNames names_of_both(const SampledSide& before, const SampledSide& after) {
  std::vector<Module> modules;
  for (const SampledSide* side : {&before, &after}) {
    for (const SampledBuild& build : side->builds) modules.push_back(build.module);
  }
  return BuildNames(modules);
}

/// A source that does not see branches infers their odds from time, and beside another its bias would show as a change.
bool can_compare_branches(SourceKind before, SourceKind after) {
  return before == after || (gives_traces({.kind = before}) && gives_traces({.kind = after}));
}

/// Compares the time of each function on two sides, and then the blocks and branches of those that both sampled.
class Comparison {
 public:
  Comparison(const SampledSide& before, const SampledSide& after)
      : before_(before), after_(after), diff_{.before = before.summary, .after = after.summary} {}

  Diff run(const Progress& progress) && {
    diff_.total = compare_times({before_.total_time(), after_.total_time()}, noise_threshold(1));
    rank_functions();
    diff_.compares_branches = can_compare_branches(before_.main_source, after_.main_source);
    if (diff_.compares_branches) compare_graphs(progress);
    mark_blocks();
    mark_branches();
    return std::move(diff_);
  }

 private:
  [[nodiscard]] TimePair times_of(const FunctionPair& pair) const {
    const Module& module = module_of(pair);
    const bool is_counted = is_time_only(module) && !(pair.after.function ? pair.after : pair.before).function->id;
    return {before_.time_of(pair.before.function, is_counted), after_.time_of(pair.after.function, is_counted),
            pair.matched && module.kind != ModuleKind::Unsampled};
  }

  void rank_functions() {
    const std::vector<FunctionPair> pairs = match_functions(before_, after_);
    std::vector<TimePair> times(pairs.size());
    std::ranges::transform(pairs, times.begin(), [&](const FunctionPair& pair) { return times_of(pair); });
    TimeChanges changes = compare_all_times(times, before_.summary.requests.has_value());
    diff_.baseline = changes.baseline;
    for (std::size_t i = 0; i < pairs.size(); ++i) {
      // [unsampled] also changes with the sampling rate, so report it only if the total changed the same way.
      const bool total_agrees = diff_.total.significant && diff_.total.excess() * changes.each[i].excess() > 0;
      if (module_of(pairs[i]).kind == ModuleKind::Unsampled && !total_agrees) changes.each[i].significant = false;
    }

    const BuildNames names = names_of_both(before_, after_);
    const auto place_of = [&](const SideFunction& function) {
      FunctionPlace place = function.place;
      place.build_suffix = names.suffix(place.binary);
      return place;
    };
    std::multimap<std::pair<bool, double>, std::size_t, std::greater<>> order;
    for (std::size_t i = 0; i < pairs.size(); ++i) {
      order.insert({{changes.each[i].significant, std::abs(changes.each[i].excess())}, i});
    }
    for (const auto& [rank, i] : order) {
      const FunctionPair& pair = pairs_.emplace_back(pairs[i]);
      FunctionChange& change = diff_.functions.emplace_back();
      change.name = (pair.after.function ? pair.after : pair.before).function->name;
      if (pair.before.function) change.before = place_of(*pair.before.function);
      if (pair.after.function) change.after = place_of(*pair.after.function);
      change.matched = pair.matched;
      change.time = changes.each[i];
    }
  }

  Result<> compare_graph(std::size_t function) {
    const FunctionPair& pair = pairs_[function];
    if (!has_enough_for_graph(pair.before) || !has_enough_for_graph(pair.after)) return {};
    ASSIGN_OR_RETURN(const FunctionProfile before, described_profile(pair.before));
    ASSIGN_OR_RETURN(FunctionProfile after, described_profile(pair.after));
    const BlockMatching matching = match_blocks(before, after);
    const std::vector<SampledTime> old_times =
        before_.block_times(*pair.before.build, *pair.before.function, before.cfg);
    const std::vector<SampledTime> new_times = after_.block_times(*pair.after.build, *pair.after.function, after.cfg);
    const std::vector<EdgeEvidence> old_edges = edges_of(pair.before, before);
    const std::vector<EdgeEvidence> new_edges = edges_of(pair.after, after);

    GraphChange graph{.unmatched_before = before.blocks.size(), .unmatched_after = after.blocks.size()};
    GraphEvidence& evidence = evidence_[function];
    graph.blocks.resize(after.blocks.size());
    evidence.blocks.resize(after.blocks.size());
    evidence.rates.resize(after.blocks.size());
    for (std::size_t block = 0; block < after.blocks.size(); ++block) {
      if (!matching.blocks[block]) continue;
      const std::size_t old = index_of(*matching.blocks[block]);
      --graph.unmatched_before;
      --graph.unmatched_after;
      graph.blocks[block] = {.before_start = before.cfg.blocks[old].range.start};
      evidence.blocks[block] = {old_times[old], new_times[block]};
      evidence.rates[block] = std::min(before.blocks[old].count.to_double() / before_.seconds,
                                       after.blocks[block].count.to_double() / after_.seconds);
    }
    graph.edges.resize(after.edges.size());
    evidence.distances.resize(after.edges.size());
    for (std::size_t edge = 0; edge < after.edges.size(); ++edge) {
      if (!matching.edges[edge]) continue;
      const std::size_t old = *matching.edges[edge];
      const BlockId from = before.cfg.edges[old].from;
      graph.edges[edge] = {.before_from = before.cfg.instructions_of(from).back().address,
                           .before_probability = before.edges[old].probability,
                           .before_interval = before.edges[old].interval};
      evidence.distances[edge] = odds_distance(old_edges[old], new_edges[edge]);
    }
    for (const Block& block : after.cfg.blocks) {
      const auto distances = std::span(evidence.distances).subspan(block.first_edge, block.edge_count);
      const std::size_t tests = std::ranges::count_if(distances, [](const auto& each) { return each.has_value(); });
      evidence.edge_tests += block.edge_count == 2 ? std::min<std::size_t>(tests, 1) : tests;
    }
    graph.after = std::move(after);
    diff_.functions[function].graph = std::move(graph);
    return {};
  }

  void compare_graphs(const Progress& progress) {
    evidence_.resize(pairs_.size());
    (void)parallel_in_order(
        pairs_.size(), [&](std::size_t function) { return compare_graph(function); },
        [&](std::size_t function, const Result<>& outcome) -> Result<> {
          progress("comparing functions", function + 1, pairs_.size());
          if (!outcome) diff_.skipped.push_back({diff_.functions[function].name, outcome.error().message});
          return {};
        });
  }

  void mark_blocks() {
    std::size_t tests = 0;
    for (const GraphEvidence& evidence : evidence_)
      tests += std::ranges::count_if(evidence.blocks, &TimePair::is_testable);
    const double threshold = noise_threshold(tests);
    for (std::size_t function = 0; function < evidence_.size(); ++function) {
      FunctionChange& change = diff_.functions[function];
      for (std::size_t block = 0; change.graph && block < change.graph->blocks.size(); ++block) {
        if (std::optional<BlockChange>& matched = change.graph->blocks[block]) {
          matched->time = compare_times(evidence_[function].blocks[block], threshold, change.time.baseline,
                                        change.time.baseline_variance);
          // Sources differ in how far past an instruction its samples land.
          matched->time.significant = matched->time.significant && before_.main_source == after_.main_source;
        }
      }
    }
  }

  /// Marks the significant edges of a block. Returns the edge whose probability changed most, and by how much.
  static std::pair<std::size_t, double> mark_edges(GraphChange& graph, const Block& block,
                                                   const GraphEvidence& evidence, double threshold) {
    constexpr double kRoundingError = 1e-6;  // makes the taken edge win a two-way jump's tie
    std::pair<std::size_t, double> largest{0, 0};
    for (std::size_t edge = block.first_edge; edge < block.first_edge + block.edge_count; ++edge) {
      if (evidence.distances[edge].value_or(0) <= threshold) continue;
      const double moved = std::abs(graph.after.edges[edge].probability - graph.edges[edge]->before_probability);
      if (moved < kMinProbabilityChange) continue;
      graph.edges[edge]->significant = true;
      if (moved > largest.second + kRoundingError) largest = {edge, moved};
    }
    return largest;
  }

  void mark_branches() {
    std::size_t tests = 0;
    for (const GraphEvidence& evidence : evidence_) tests += evidence.edge_tests;
    const double threshold = noise_threshold(tests * kTestsOfAnEdge);
    std::multimap<double, BranchChange, std::greater<>> ranked;
    for (std::size_t function = 0; function < evidence_.size(); ++function) {
      std::optional<GraphChange>& graph = diff_.functions[function].graph;
      for (std::size_t block = 0; graph && block < graph->blocks.size(); ++block) {
        const auto [edge, moved] = mark_edges(*graph, graph->after.cfg.blocks[block], evidence_[function], threshold);
        if (moved > 0) ranked.insert({moved * evidence_[function].rates[block], {function, edge}});
      }
    }
    for (const auto& [weight, branch] : ranked) diff_.branches.push_back(branch);
  }

  const SampledSide& before_;
  const SampledSide& after_;
  Diff diff_;
  std::vector<FunctionPair> pairs_;  // this and evidence_ are in the order of diff_.functions
  std::vector<GraphEvidence> evidence_;
};

}  // namespace

Diff compare_sides(const SampledSide& before, const SampledSide& after, const Progress& progress) {
  return Comparison(before, after).run(progress);
}

}  // namespace cfgprof
