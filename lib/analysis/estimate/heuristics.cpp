#include "analysis/estimate/heuristics.h"

#include <array>
#include <cmath>
#include <ranges>

namespace cfgprof {
namespace {

/// A property that one outcome of a conditional jump can have, and that predicts how likely the outcome is.
enum class Heuristic : std::uint8_t {
  // Layout
  JumpsForward,
  JumpsFarForward,
  JumpsBackward,
  // Loops
  RepeatsLoop,
  LeavesLoop,
  EntersLoop,
  // The block that it leads to
  Calls,
  Returns,
  // The test
  PointerIsNull,
  IntegerIsZero,
  EqualsConstant,
  EqualsVariable,
  IsNegative,
  ExceedsConstant,
  BitsAreClear,
  GlobalIsZero,
  IsExceptional,
};
constexpr std::size_t kHeuristicCount = static_cast<std::size_t>(Heuristic::IsExceptional) + 1;

constexpr std::size_t index_of(Heuristic heuristic) { return static_cast<std::size_t>(heuristic); }

/// The probability of an outcome to which only that heuristic applies. docs/internals/estimates.md says how these were
/// fitted.
constexpr std::array<double, kHeuristicCount> kProbabilities = {
    0.39,  // JumpsForward
    0.23,  // JumpsFarForward
    0.41,  // JumpsBackward
    0.60,  // RepeatsLoop
    0.16,  // LeavesLoop
    0.61,  // EntersLoop
    0.29,  // Calls
    0.34,  // Returns
    0.30,  // PointerIsNull
    0.61,  // IntegerIsZero
    0.47,  // EqualsConstant
    0.42,  // EqualsVariable
    0.22,  // IsNegative
    0.29,  // ExceedsConstant
    0.69,  // BitsAreClear
    0.40,  // GlobalIsZero
    0.05,  // IsExceptional
};

constexpr double kRareWeight = 1.0 / 2000;
constexpr double kExceptionWeight = 1.0 / (1 << 20);
constexpr std::uint64_t kFarBytes = 256;

std::optional<Heuristic> heuristic_for_equal(const BranchTest& test) {
  using Operation = BranchTest::Operation;
  if (test.operation == Operation::Unknown) return std::nullopt;
  if (test.operation == Operation::Mask) return Heuristic::BitsAreClear;
  if (test.operation != Operation::Compare || !test.right_is_constant) return Heuristic::EqualsVariable;
  if (test.constant != 0) return Heuristic::EqualsConstant;
  if (test.reads_global) return Heuristic::GlobalIsZero;
  return test.width == sizeof(std::uint64_t) ? Heuristic::PointerIsNull : Heuristic::IntegerIsZero;
}

/// The heuristic that applies to the outcome in which `condition` holds.
std::optional<Heuristic> heuristic_for(Condition condition, const BranchTest& test) {
  const bool against_constant = test.operation == BranchTest::Operation::Compare && test.right_is_constant;
  switch (condition) {
    case Condition::Equal:
      return heuristic_for_equal(test);
    case Condition::Overflow:
    case Condition::Unordered:
      return Heuristic::IsExceptional;
    case Condition::Negative:
      // After a comparison of floating-point numbers, it only means "less".
      return test.operation == BranchTest::Operation::Float ? std::nullopt : std::optional(Heuristic::IsNegative);
    case Condition::Less:
    case Condition::LessOrEqual:
      return against_constant && test.constant == 0 ? std::optional(Heuristic::IsNegative) : std::nullopt;
    case Condition::Above:
    case Condition::AboveOrEqual:
      return against_constant ? std::optional(Heuristic::ExceedsConstant) : std::nullopt;
    default:
      return std::nullopt;
  }
}

/// Conditions are declared in opposite pairs.
Condition opposite(Condition condition) {
  return condition == Condition::Other ? condition : static_cast<Condition>(static_cast<unsigned>(condition) ^ 1U);
}

Heuristic direction_of(const Block& from, ElfAddress target) {
  if (target < from.range.end) return Heuristic::JumpsBackward;
  return target - from.range.end < kFarBytes ? Heuristic::JumpsForward : Heuristic::JumpsFarForward;
}

/// Applies the heuristics to one function.
class Heuristics {
 public:
  Heuristics(const Cfg& cfg, const Digraph& graph, const LoopNest& nest)
      : cfg_(cfg), graph_(graph), nest_(nest), traits_(cfg.blocks.size()) {
    for (const Call& call : cfg.calls) traits_[index_of(call.block)].calls = true;
    for (const std::uint32_t node : nest.order | std::views::reverse) {
      Traits& traits = traits_[node];
      bool has_successor = false;
      bool may_return = false;
      for (const Edge& edge : cfg.edges_from(block_id(node))) {
        if (edge.kind == EdgeKind::Exception) continue;
        if (edge.to) ++traits_[index_of(*edge.to)].predecessors;
        has_successor = true;
        may_return = may_return || !edge.to || !traits_[index_of(*edge.to)].never_returns;
      }
      traits.never_returns = cfg.blocks[node].end == BlockEnd::NoReturn || (has_successor && !may_return);
    }
  }

  /// Appends the weights of the block's edges.
  void weigh_edges(BlockId block, std::vector<double>& weights) const {
    const std::span<const Edge> edges = cfg_.edges_from(block);
    const std::size_t first = weights.size();
    for (const Edge& edge : edges) {
      // A jump table's default case fills every gap between the real cases, so the weight grows slower than the number
      // of entries.
      const double weight = edge.kind == EdgeKind::Exception ? kExceptionWeight : std::sqrt(edge.cases);
      weights.push_back(is_rare(edge) ? weight * kRareWeight : weight);
    }
    if (edges.size() >= 2 && edges[0].kind == EdgeKind::Taken && is_rare(edges[0]) == is_rare(edges[1])) {
      const double odds = odds_of(edges[0], edges[1]);
      weights[first] = odds / (1 + odds);
      weights[first + 1] = 1 / (1 + odds);
    }
  }

 private:
  struct Traits {
    std::uint32_t predecessors = 0;
    bool calls = false;
    bool never_returns = false;  // every path from it ends in a call that never returns
  };
  using Facts = std::array<bool, kHeuristicCount>;

  /// Wu and Larus combine heuristics by Dempster's rule, which for two outcomes multiplies their odds.
  [[nodiscard]] double odds_of(const Edge& taken, const Edge& not_taken) const {
    const Facts if_taken = facts_of(taken);
    const Facts if_not_taken = facts_of(not_taken);
    double odds = 1;
    for (std::size_t i = 0; i < kHeuristicCount; ++i) {
      if (if_taken[i] == if_not_taken[i]) continue;
      const double probability = kProbabilities[i];
      odds *= if_taken[i] ? probability / (1 - probability) : (1 - probability) / probability;
    }
    return odds;
  }

  [[nodiscard]] Facts facts_of(const Edge& edge) const {
    const Block& from = cfg_.block(edge.from);
    const bool taken = edge.kind == EdgeKind::Taken;
    Facts facts{};
    if (taken && edge.target) facts[index_of(direction_of(from, *edge.target))] = true;
    if (const auto heuristic = heuristic_for(taken ? from.test.condition : opposite(from.test.condition), from.test)) {
      facts[index_of(*heuristic)] = true;
    }
    const std::uint32_t to = edge.to ? static_cast<std::uint32_t>(*edge.to) : Digraph::kOutside;
    if (const auto loop = nest_.forest.innermost[index_of(edge.from)]) {
      facts[index_of(Heuristic::LeavesLoop)] = !nest_.contains(*loop, to);
    }
    if (edge.to) add_target_facts(static_cast<std::uint32_t>(edge.from), to, facts);
    return facts;
  }

  void add_target_facts(std::uint32_t from, std::uint32_t to, Facts& facts) const {
    const Block& target = cfg_.blocks[to];
    const auto loop = nest_.loop_headed_by(to);
    const auto next_loop =
        target.edge_count == 1 ? nest_.loop_headed_by(graph_.targets[target.first_edge]) : std::nullopt;
    facts[index_of(Heuristic::RepeatsLoop)] = loop && nest_.contains(*loop, from);
    facts[index_of(Heuristic::EntersLoop)] =
        (loop && !nest_.contains(*loop, from)) || (next_loop && !nest_.contains(*next_loop, from));
    facts[index_of(Heuristic::Returns)] = target.end == BlockEnd::Return;

    // A call in the target block predicts nothing about this edge if other edges lead there too.
    facts[index_of(Heuristic::Calls)] = traits_[to].predecessors == 1 && traits_[to].calls;
  }

  [[nodiscard]] bool is_rare(const Edge& edge) const {
    if (!edge.to) return false;
    return traits_[index_of(*edge.to)].never_returns || cfg_.block(*edge.to).in_cold_part;
  }

  const Cfg& cfg_;
  const Digraph& graph_;
  const LoopNest& nest_;
  std::vector<Traits> traits_;
};

}  // namespace

std::vector<double> heuristic_weights(const Cfg& cfg, const Digraph& graph, const LoopNest& nest) {
  const Heuristics heuristics(cfg, graph, nest);
  std::vector<double> weights;
  weights.reserve(cfg.edges.size());
  for (std::size_t block = 0; block < cfg.blocks.size(); ++block) heuristics.weigh_edges(block_id(block), weights);
  return weights;
}

}  // namespace cfgprof
