#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "graph/digraph.h"
#include "graph/loops.h"
#include "model/code/cfg.h"

namespace cfgprof {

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

/// Estimates the branch probabilities of one function by static heuristics, after Ball, Wu and Larus.
class Heuristics {
 public:
  Heuristics(const Cfg& cfg, const Digraph& graph, const LoopNest& nest);

  /// Sets `weights` in proportion to the probabilities of the block's edges.
  void weigh_edges(BlockId block, std::vector<double>& weights) const;

 private:
  struct Traits {
    std::uint32_t predecessors = 0;
    bool calls = false;
    bool never_returns = false;  // every path from it ends in a call that never returns
  };
  using Facts = std::array<bool, kHeuristicCount>;

  [[nodiscard]] Facts facts_of(const Edge& edge) const;
  [[nodiscard]] double odds_of(const Edge& taken, const Edge& not_taken) const;
  void add_target_facts(std::uint32_t from, std::uint32_t to, Facts& facts) const;
  [[nodiscard]] bool is_rare(const Edge& edge) const;

  const Cfg& cfg_;
  const Digraph& graph_;
  const LoopNest& nest_;
  std::vector<Traits> traits_;
};

}  // namespace cfgprof
