#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "analysis/estimate/estimate.h"
#include "analysis/infer/blend.h"
#include "graph/infrequent.h"
#include "model/evidence/row_accumulator.h"
#include "support/test_cfg.h"

namespace cfgprof::test {

constexpr ElfAddress kLoadedAt{0x1000};
constexpr LoadSegment kSegment{.address = kLoadedAt, .size = 1 << 24, .executable = true};
constexpr ModuleIndex kModule{0};

inline Source lookahead(std::uint8_t weighting = 2) { return {.kind = SourceKind::Lookahead, .weighting = weighting}; }
inline Source branch_records() {
  return {.kind = SourceKind::Hardware, .unit = PeriodUnit::TakenBranches, .reports_mispredictions = true};
}

/// The exposures that a store would return, if all the evidence is of one module.
inline std::vector<Exposure> exposures_of(const Evidence& evidence) {
  std::vector<Exposure> exposures;
  for (const EvidenceGroup& group : evidence.groups) {
    Exposure& exposure = exposures.emplace_back(group.source);
    for (const TickRow& tick : group.ticks) exposure.weight += tick.role == TickRole::Sample ? tick.tally.weight : 0;
  }
  return exposures;
}

/// Builds evidence from synthetic traces through a test function.
class Traces {
 public:
  explicit Traces(const TestCfg& test) : test_(test) {}

  /// Adds one trace, from the start of the first block to the last instruction of the last.
  void add(std::span<const BlockId> path, double weight, bool mispredicted = false) {
    const Cfg& cfg = test_.cfg();
    rows_.begin_trace();
    ElfAddress start = cfg.block(path.front()).range.start;
    for (std::size_t i = 0; i + 1 < path.size(); ++i) {
      const auto edges = cfg.edges_from(path[i]);
      if (std::ranges::find(edges, path[i + 1], &Edge::to)->kind == EdgeKind::Fallthrough) continue;
      rows_.count_range(kModule, at(start).offset, at(last_of(path[i])).offset, weight);
      start = cfg.block(path[i + 1]).range.start;
      rows_.count_branch(at(last_of(path[i])), at(start), weight, mispredicted);
    }
    rows_.count_range(kModule, at(start).offset, at(last_of(path.back())).offset, weight);
  }

  void add(int times, const std::vector<std::string>& names, double weight, bool mispredicted = false) {
    std::vector<BlockId> path;
    path.reserve(names.size());
    for (const std::string& name : names) path.push_back(test_.id(name));
    for (int time = 0; time < times; ++time) add(path, weight, mispredicted);
  }

  void add_ticks(std::string_view block, std::uint64_t count, double weight) {
    for (const Instruction& instruction : test_.cfg().instructions_of(test_.id(block))) {
      rows_.add(TickRow{.at = at(instruction.address), .tally = {count, count, weight}});
    }
  }

  /// Ends one source's rows.
  void finish(const Source& source) { evidence_.groups.push_back(rows_.take(source, {})); }

  [[nodiscard]] ModuleEvidence module_evidence() const {
    return {evidence_, kModule, {&kSegment, 1}, exposures_of(evidence_)};
  }
  [[nodiscard]] AnalysedFunction function() const { return {test_.cfg(), estimate(test_.cfg(), Strategy::Heuristic)}; }
  [[nodiscard]] FunctionProfile profile() const {
    return blend(function(), module_evidence(), kDefaultInfrequentShare);
  }
  [[nodiscard]] double count_of(std::string_view block) const {
    return profile().blocks[index_of(test_.id(block))].count.to_double();
  }

  static CodeLocation at(ElfAddress address) { return {kModule, FileOffset{address - kLoadedAt}}; }
  [[nodiscard]] ElfAddress last_of(BlockId block) const { return test_.cfg().instructions_of(block).back().address; }
  RowAccumulator& rows() { return rows_; }

 private:
  const TestCfg& test_;
  RowAccumulator rows_;
  Evidence evidence_{.modules = {Module{}}};
};

/// Blocks lie in this order: entry, head, usual, latch, exit, rare. The jumps to rare and to head are the taken ones.
inline TestCfg looped_diamond(double rare = 0.5, double again = 0.5) {
  return {{"entry", "head"},      {"usual", "latch"},          {"latch", "head", again}, {"latch", "exit", 1 - again},
          {"head", "rare", rare}, {"head", "usual", 1 - rare}, {"rare", "latch"}};
}

}  // namespace cfgprof::test
