#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "model/code/cfg.h"
#include "model/profile/probability.h"

namespace cfgprof::test {

struct TestEdge {
  std::string from;
  std::string to;
  double probability = 1;
};

/// A graph spelt out edge by edge. Blocks are laid out from 0x1000 in order of first mention, and the first is the
/// entry. Each has four instructions of four bytes. Of a block's two edges the first is taken; more make a switch.
class TestCfg {
 public:
  TestCfg(std::initializer_list<TestEdge> edges) : TestCfg(std::vector(edges)) {}
  explicit TestCfg(const std::vector<TestEdge>& edges);

  [[nodiscard]] const Cfg& cfg() const { return cfg_; }
  [[nodiscard]] Cfg& cfg() { return cfg_; }
  /// For each of cfg().edges.
  [[nodiscard]] const std::vector<Probability>& probabilities() const { return probabilities_; }
  [[nodiscard]] BlockId id(std::string_view name) const;
  /// A position in cfg().edges.
  [[nodiscard]] std::size_t edge(std::string_view from, std::string_view to) const;

 private:
  void add_block(const std::string& name, const std::vector<TestEdge>& edges);

  std::vector<std::string> names_;
  Cfg cfg_;
  std::vector<Probability> probabilities_;
};

}  // namespace cfgprof::test
