#include "pipeline/comparison.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <cmath>

#include "base/parallel.h"
#include "graph/block_matching.h"
#include "infer/significance.h"
#include "model/text.h"
#include "pipeline/function_matching.h"

namespace cfgprof {
namespace {

constexpr std::uint64_t kFewestSamplesForGraph = 5;
/// A smaller change of a probability is no news, however certain.
constexpr double kLeastChangeOfOdds = 0.01;

/// What a graph's tests need, kept until it is known how many tests there are.
struct GraphEvidence {
  std::vector<TimePair> blocks;                  // for each block after
  std::vector<std::optional<double>> distances;  // for each edge after
  std::vector<double> rates;                     // for each block after: executions in a CPU second, on the rarer side
};

SampledTime time_of(double seconds, double variance, const SampledSide& side) {
  const double requests = side.summary.requests.value_or(1);
  return {seconds / requests, (variance > 0 ? variance / seconds : side.variance / side.seconds) / requests};
}

SampledTime time_of(const SideFunction* function, const SampledSide& side) {
  return function == nullptr ? time_of(0, 0, side) : time_of(function->seconds, function->variance, side);
}

SampledTime time_of(const FunctionProfile& function, std::size_t block, SampledTime whole) {
  const auto samples = static_cast<double>(std::max<std::uint64_t>(function.samples, 1));
  return {whole.seconds * static_cast<double>(function.blocks[block].samples) / samples, whole.quantum};
}

bool has_enough_for_graph(const FunctionInBuild& side) {
  return side.function != nullptr && side.function->id && side.function->place.samples >= kFewestSamplesForGraph;
}

/// Far out in its tails, the interval of a jump that was seen once or twice is too narrow.
bool is_well_seen(const FunctionProfile& function, std::size_t edge) {
  constexpr std::uint64_t kEnoughSamples = 20;
  const BlockId from = function.cfg.edges[edge].from;
  if (function.cfg.block(from).edge_count < 2) return false;
  if (function.edges[edge].origin == Origin::Measured) return true;
  std::uint64_t samples = function.blocks[index_of(from)].samples;
  for (const Edge& each : function.cfg.edges_from(from)) {
    if (samples >= kEnoughSamples) break;
    if (each.to) samples += function.blocks[index_of(*each.to)].samples;
  }
  return samples >= kEnoughSamples;
}

class Comparison {
 public:
  Comparison(const SampledSide& before, const SampledSide& after) : before_(before), after_(after) {}

  Diff run(const Progress& progress) && {
    diff_ = {.before = before_.summary, .after = after_.summary};
    diff_.total = compare_times(
        {time_of(before_.seconds, before_.variance, before_), time_of(after_.seconds, after_.variance, after_)},
        noise_threshold(1));
    rank_functions();
    compare_graphs(progress);
    mark_blocks();
    mark_branches();
    return std::move(diff_);
  }

 private:
  [[nodiscard]] TimePair times_of(const FunctionPair& pair) const {
    return {time_of(pair.before.function, before_), time_of(pair.after.function, after_), pair.matched};
  }

  void rank_functions() {
    const std::vector<FunctionPair> pairs = match_functions(before_, after_);
    std::vector<TimePair> times(pairs.size());
    std::ranges::transform(pairs, times.begin(), [&](const FunctionPair& pair) { return times_of(pair); });
    const TimeChanges changes = compare_all_times(times, before_.summary.requests.has_value());
    diff_.baseline = changes.baseline;

    std::multimap<std::pair<bool, double>, std::size_t, std::greater<>> order;
    for (std::size_t i = 0; i < pairs.size(); ++i) {
      order.insert({{changes.each[i].significant, std::abs(changes.each[i].excess())}, i});
    }
    for (const auto& [rank, i] : order) {
      const FunctionPair& pair = pairs_.emplace_back(pairs[i]);
      FunctionChange& change = diff_.functions.emplace_back();
      change.name = (pair.after.function ? pair.after : pair.before).function->name;
      if (pair.before.function) change.before = pair.before.function->place;
      if (pair.after.function) change.after = pair.after.function->place;
      change.matched = pair.matched;
      change.time = changes.each[i];
    }
  }

  Result<> compare_graph(std::size_t function) {
    const FunctionPair& pair = pairs_[function];
    if (!has_enough_for_graph(pair.before) || !has_enough_for_graph(pair.after)) return {};
    ASSIGN_OR_RETURN(const FunctionProfile before, pair.before.build->described(*pair.before.function->id));
    ASSIGN_OR_RETURN(FunctionProfile after, pair.after.build->described(*pair.after.function->id));
    const BlockMatching matching = match_blocks(before, after);
    const TimePair whole = times_of(pair);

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
      evidence.blocks[block] = {time_of(before, old, whole.before), time_of(after, block, whole.after)};
      evidence.rates[block] = std::min(before.blocks[old].count.to_double() / before_.seconds,
                                       after.blocks[block].count.to_double() / after_.seconds);
    }
    graph.edges.resize(after.edges.size());
    evidence.distances.resize(after.edges.size());
    for (std::size_t edge = 0; edge < after.edges.size(); ++edge) {
      if (!matching.edges[edge]) continue;
      const std::size_t old = *matching.edges[edge];
      const BlockId from = before.cfg.edges[old].from;
      graph.edges[edge] = {before.cfg.instructions_of(from).back().address, before.edges[old].probability};
      if (is_well_seen(before, old) && is_well_seen(after, edge)) {
        evidence.distances[edge] = odds_distance(before.edges[old], after.edges[edge]);
      }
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
        }
      }
    }
  }

  /// Marks a block's edges. Gives the one that moved most, and how far.
  static std::pair<std::size_t, double> mark_edges(GraphChange& graph, const Block& block,
                                                   const GraphEvidence& evidence, double threshold) {
    constexpr double kRoundingError = 1e-6;  // so that of a two-way jump the taken edge wins
    std::pair<std::size_t, double> most{0, 0};
    for (std::size_t edge = block.first_edge; edge < block.first_edge + block.edge_count; ++edge) {
      if (evidence.distances[edge].value_or(0) <= threshold) continue;
      const double moved = std::abs(graph.after.edges[edge].probability - graph.edges[edge]->before_probability);
      if (moved < kLeastChangeOfOdds) continue;
      graph.edges[edge]->significant = true;
      if (moved > most.second + kRoundingError) most = {edge, moved};
    }
    return most;
  }

  void mark_branches() {
    std::size_t tests = 0;
    for (const GraphEvidence& evidence : evidence_) {
      tests +=
          evidence.distances.size() - std::count(evidence.distances.begin(), evidence.distances.end(), std::nullopt);
    }
    const double threshold = noise_threshold(tests / 2);  // a jump's two edges are one test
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
  std::vector<FunctionPair> pairs_;  // these two are in the order of diff_.functions
  std::vector<GraphEvidence> evidence_;
};

template <typename T>
Result<T> about(const SideQuery& side, Result<T> result) {
  if (!result) return fail("in '{}': {}", printable(side.name), result.error().message);
  return result;
}

Result<SampledSide> load(const SideQuery& query, const Catalogue& catalogue, const Progress& progress) {
  ASSIGN_OR_RETURN(SampledSide side, about(query, load_side(catalogue, progress)));
  side.summary.name = query.name;
  side.summary.requests = query.requests;
  return side;
}

/// Old samples are stored by the hour or the day, so two times that are apart can select the same ones.
Result<> check_times_are_apart(const SideQuery& before, const SideQuery& after, const std::optional<TimeRange>& first,
                               const std::optional<TimeRange>& second) {
  const Selection& a = before.query.selection;
  const Selection& b = after.query.selection;
  const bool only_times_differ = real_path(before.query.database) == real_path(after.query.database) &&
                                 before.query.binary == after.query.binary && a.labels == b.labels &&
                                 (a.since != b.since || a.until != b.until);
  if (!only_times_differ || !first || !second || first->end <= second->start || second->end <= first->start) return {};
  if (first->start == second->start && first->end == second->end) {
    return fail("both sides select the same stored windows, from {} to {}; choose times that are further apart",
                iso_time(first->start), iso_time(first->end));
  }
  spdlog::warn("both sides hold the samples from {} to {}, which hides changes and skews the totals",
               iso_time(std::max(first->start, second->start)), iso_time(std::min(first->end, second->end)));
  return {};
}

}  // namespace

Result<Diff> compare(const SideQuery& before, const SideQuery& after, const Progress& progress) {
  ASSIGN_OR_RETURN(const Catalogue old_catalogue, about(before, Catalogue::open(before.query)));
  ASSIGN_OR_RETURN(const Catalogue new_catalogue, about(after, Catalogue::open(after.query)));
  ASSIGN_OR_RETURN(const SampledSide old_side, load(before, old_catalogue, progress));
  ASSIGN_OR_RETURN(const SampledSide new_side, load(after, new_catalogue, progress));
  RETURN_IF_ERROR(check_times_are_apart(before, after, old_side.summary.window, new_side.summary.window));
  return Comparison(old_side, new_side).run(progress);
}

}  // namespace cfgprof
