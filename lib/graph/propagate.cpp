#include "graph/propagate.h"

#include <algorithm>
#include <functional>
#include <queue>
#include <utility>

namespace cfgprof {
namespace {

// These keep every product finite, however deep the nest.
constexpr double kMaxVisits = 1e100;
constexpr double kMinExit = 1e-100;

constexpr double kRoundingError = 1e-13;
constexpr std::size_t kMaxStepsPerArc = 200;
constexpr std::size_t kMinStepAllowance = 10'000'000;
constexpr int kApproximateRounds = 100;

/// Innermost first, each loop is reduced to a single node: one round from its header shows which nodes it visits and
/// where it exits, and 1 / (the weight that exits) is its multiplier. The entry's flow then passes through what has
/// become an acyclic graph, and each header hands its visits down to its body. Flow that enters a loop from the side
/// moves through the body until it meets the header or exits. This is Gaussian elimination in the order of the nest, so
/// it is exact for irreducible loops too.
///
/// Nodes go by their position in that order. One past the last stands for the outside.
class Propagation {
 public:
  Propagation(const Digraph& graph, const LoopNest& nest, std::span<const double> probabilities)
      : graph_(graph),
        nest_(nest),
        probabilities_(probabilities),
        outside_(graph.node_count()),
        mass_(outside_ + 1),
        queued_(outside_ + 1) {
    rows_.reserve(outside_);
    shares_.reserve(graph.arc_count() + outside_);
  }

  /// Reduces every loop to a single node. Returns false if that takes too many steps.
  bool reduce() {
    const std::size_t max_steps = kMinStepAllowance + (kMaxStepsPerArc * graph_.arc_count());
    for (const std::uint32_t node : nest_.order) {  // NOLINT(readability-use-anyofallof): the body has effects
      if (nest_.loop_headed_by(node)) {
        reduce_loop(node);
      } else {
        const std::size_t first = shares_.size();
        for_each_arc(node, [&](std::uint32_t to, double weight) { shares_.push_back({to, weight}); });
        rows_.push_back({.body = first, .exits = first, .end = shares_.size()});
      }
      if (steps_ > max_steps) return false;
    }
    return true;
  }

  std::vector<double> visits() {
    mass_[nest_.position[graph_.entry]] = 1;
    for (std::uint32_t at = 0; at < outside_; ++at) {
      for (const Share& exit : exits_of(at)) mass_[exit.at] += mass_[at] * exit.weight;
    }
    std::vector<double> visits(outside_);
    for (std::uint32_t at = outside_; at-- > 0;) {
      const double count = std::min(mass_[at] * rows_[at].multiplier, kMaxVisits);
      for (const Share& member : body_of(at)) mass_[member.at] += count * member.weight;
      visits[nest_.order[at]] = count;
    }
    return visits;
  }

 private:
  struct Share {
    std::uint32_t at;
    double weight;
  };
  /// Two runs of `shares_`: the arrivals in the body for each round, and where each arrival at the node exits.
  struct Row {
    std::size_t body;
    std::size_t exits;
    std::size_t end;
    double multiplier = 1;
  };

  [[nodiscard]] std::span<const Share> body_of(std::uint32_t at) const {
    return std::span(shares_).subspan(rows_[at].body, rows_[at].exits - rows_[at].body);
  }
  [[nodiscard]] std::span<const Share> exits_of(std::uint32_t at) const {
    return std::span(shares_).subspan(rows_[at].exits, rows_[at].end - rows_[at].exits);
  }

  template <typename Visit>
  void for_each_arc(std::uint32_t node, Visit visit) const {
    double rest = 1;
    for (const std::uint32_t arc : graph_.arcs_from(node)) {
      const std::uint32_t to = graph_.targets[arc];
      visit(to == Digraph::kOutside ? outside_ : nest_.position[to], probabilities_[arc]);
      rest -= probabilities_[arc];
    }
    if (rest > kRoundingError) visit(outside_, rest);
  }

  void send(std::uint32_t to, double weight) {
    ++steps_;
    mass_[to] += weight;
    if (std::exchange(queued_[to], 1) == 0) queue_.push(to);
  }

  void reduce_loop(std::uint32_t header) {
    const std::uint32_t self = nest_.position[header];
    Row row{.body = shares_.size(), .exits = shares_.size()};
    // Summing the exits, not subtracting the back edges from 1, stays accurate for loops that hardly ever exit.
    double exiting = 0;
    for_each_arc(header, [&](std::uint32_t to, double weight) { send(to, weight); });
    while (!queue_.empty()) {
      const Share reached{queue_.top(), std::exchange(mass_[queue_.top()], 0)};
      queue_.pop();
      queued_[reached.at] = 0;
      if (reached.at == self) continue;
      shares_.push_back(reached);
      if (reached.at > self) {
        exiting += reached.weight;
        continue;
      }
      row.exits = shares_.size();
      for (const Share& exit : exits_of(reached.at)) send(exit.at, reached.weight * exit.weight);
    }
    if (exiting < kMinExit) {
      exiting = kEndlessLoopExit;
      shares_.push_back({outside_, exiting});
    }
    row.end = shares_.size();
    row.multiplier = 1 / exiting;
    for (std::size_t exit = row.exits; exit < row.end; ++exit) shares_[exit].weight *= row.multiplier;
    rows_.push_back(row);
  }

  const Digraph& graph_;
  const LoopNest& nest_;
  std::span<const double> probabilities_;
  std::uint32_t outside_;
  std::vector<Row> rows_;
  std::vector<Share> shares_;
  std::vector<double> mass_;
  std::vector<std::uint8_t> queued_;
  std::priority_queue<std::uint32_t, std::vector<std::uint32_t>, std::greater<>> queue_;
  std::size_t steps_ = 0;
};

std::vector<double> approximate_visits(const Digraph& graph, const LoopNest& nest,
                                       std::span<const double> probabilities) {
  std::vector<double> visits(graph.node_count());
  std::vector<double> arriving(graph.node_count());
  arriving[graph.entry] = 1;
  for (int round = 0; round < kApproximateRounds; ++round) {
    for (const std::uint32_t node : nest.order) {
      const double mass = std::exchange(arriving[node], 0);
      visits[node] += mass;
      for (const std::uint32_t arc : graph.arcs_from(node)) {
        if (graph.targets[arc] != Digraph::kOutside) arriving[graph.targets[arc]] += mass * probabilities[arc];
      }
    }
  }
  return visits;
}

}  // namespace

std::vector<double> propagate(const Digraph& graph, const LoopNest& nest, std::span<const double> probabilities) {
  Propagation propagation(graph, nest, probabilities);
  return propagation.reduce() ? propagation.visits() : approximate_visits(graph, nest, probabilities);
}

}  // namespace cfgprof
