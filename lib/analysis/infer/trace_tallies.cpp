#include "analysis/infer/trace_tallies.h"

#include <algorithm>

#include "analysis/infer/call_tallies.h"

namespace cfgprof {
namespace {

/// Where no call clearly lacks returns, this makes the calls share a landing pad in proportion to their counts.
constexpr double kBaseThrowShare = 1e-6;

ElfRange last_instruction_of(const Cfg& cfg, BlockId id) {
  return {cfg.instructions_of(id).back().address, cfg.block(id).range.end};
}

Traversals plus_share(const Traversals& sum, const Traversals& more, double share) {
  return {sum.count + (more.count * share), sum.traces + (more.traces * share),
          sum.executions + (more.executions * share), sum.min_traces + (more.min_traces * share)};
}

/// The edge that a branch from the block's last instruction took.
std::optional<std::size_t> edge_taken(const Cfg& cfg, const Block& block, const TakenBranch& branch) {
  std::optional<std::size_t> unknown;
  for (std::size_t index = block.first_edge; index < block.first_edge + block.edge_count; ++index) {
    const Edge& edge = cfg.edges[index];
    if (edge.kind == EdgeKind::Fallthrough || edge.kind == EdgeKind::Exception) continue;
    if (edge.target == branch.to) return index;
    if (!edge.target) unknown = index;
  }
  return unknown;
}

/// Adds the branch and range rows within a function to the blocks and edges that they cover.
class Tallier {
 public:
  Tallier(const Cfg& cfg, const ModuleEvidence& evidence)
      : cfg_(cfg),
        evidence_(evidence),
        calls_(tally_calls(cfg, evidence)),
        ran_(cfg.instructions.size()),
        continued_(cfg.instructions.size()) {}

  TraceTallies tally() && {
    tallies_.blocks.resize(cfg_.blocks.size());
    tallies_.edges.resize(cfg_.edges.size());
    tallies_.misprediction_rates.resize(cfg_.edges.size());
    for (const Block& block : cfg_.blocks) {
      for (const StraightRun& run : evidence_.runs_in(block.range)) add_run(run);
      for (const TraceEnding& ending : evidence_.endings_in(block.range)) {
        tallies_.endings += ending.executions;
        if (ending.is_of_first_weighting) tallies_.first_weighting_endings += ending.executions;
      }
    }
    for (std::size_t block = 0; block < cfg_.blocks.size(); ++block) {
      tally_block(block);
      tally_edges(block_id(block));
      tallies_.simulated_miss_rates.push_back(simulated_miss_rate_of(block_id(block)));
    }
    tally_exceptions();
    for (std::size_t block = 0; block < cfg_.blocks.size(); ++block) discard_partial_outcomes(block_id(block));
    return std::move(tallies_);
  }

 private:
  void add_run(const StraightRun& run) {
    const std::vector<Instruction>& code = cfg_.instructions;
    const auto first = std::ranges::lower_bound(code, run.at, {}, &Instruction::address);
    auto last = first;
    bool possible = first != code.end() && first->address == run.at;
    while (possible && last->address < run.last) {
      possible = !always_branches(last->kind) || cfg_.patch_at(last->address) != nullptr;
      // A run can fall through into another function.
      if (last + 1 == code.end() || (last + 1)->address != last->end()) break;
      ++last;
    }
    if (!possible || last->address > run.last) {
      tallies_.dropped_runs = saturating_add(tallies_.dropped_runs, run.tally.count);
      return;
    }
    for (auto instruction = first; instruction <= last; ++instruction) {
      ran_[instruction - code.begin()].add(run.tally);
      if (instruction->address < run.last) continued_[instruction - code.begin()].add(run.tally);
    }
  }

  void tally_block(std::size_t index) {
    const Block& block = cfg_.blocks[index];
    for (const RowSum& instruction : std::span(ran_).subspan(block.first_instruction, block.instruction_count)) {
      tallies_.blocks[index] =
          plus_share(tallies_.blocks[index], instruction.traversals(), 1.0 / block.instruction_count);
    }
  }

  void tally_edges(BlockId id) {
    const Block& block = cfg_.block(id);
    struct Taken {
      RowSum sum;
      double with_prediction = 0;
      double mispredictions = 0;
    };
    std::vector<Taken> taken(block.edge_count);
    for (const TakenBranch& branch : evidence_.branches_in(last_instruction_of(cfg_, id))) {
      const std::optional<std::size_t> edge = edge_taken(cfg_, block, branch);
      if (!edge) continue;
      Taken& entry = taken[*edge - block.first_edge];
      entry.sum.add(branch.tally);
      if (branch.is_simulated) continue;
      entry.with_prediction += static_cast<double>(branch.with_prediction);
      entry.mispredictions += static_cast<double>(branch.mispredictions);
    }
    const std::size_t last = block.first_instruction + block.instruction_count - 1;
    const CallTally* call = final_call_of(id);
    // A range continues past a call only while that is patched out.
    const Traversals fell =
        plus_share(continued_[last].traversals(), call != nullptr ? call->returns : Traversals{}, 1);
    for (std::size_t i = 0; i < taken.size(); ++i) {
      const std::size_t edge = block.first_edge + i;
      tallies_.edges[edge] = cfg_.edges[edge].kind == EdgeKind::Fallthrough ? fell : taken[i].sum.traversals();
      if (taken[i].with_prediction > 0)
        tallies_.misprediction_rates[edge] = taken[i].mispredictions / taken[i].with_prediction;
    }
  }

  /// Absent unless the block ends in a choice, which a trace with a simulation saw taken.
  [[nodiscard]] std::optional<double> simulated_miss_rate_of(BlockId id) const {
    const Block& block = cfg_.block(id);
    if (block.end != BlockEnd::ConditionalJump && block.end != BlockEnd::IndirectJump) return std::nullopt;
    double taken = 0;
    double simulated = 0;
    double misses = 0;
    for (const TakenBranch& branch : evidence_.branches_in(last_instruction_of(cfg_, id))) {
      taken += static_cast<double>(branch.tally.count);
      if (!branch.is_simulated) continue;
      simulated += static_cast<double>(branch.with_prediction);
      misses += static_cast<double>(branch.mispredictions);
    }
    if (simulated == 0) return std::nullopt;
    const double fell = continued_[block.first_instruction + block.instruction_count - 1].traversals().count;
    return std::min(misses / (simulated * (1 + (fell / taken))), 1.0);
  }

  /// Null unless the block ends in a call.
  [[nodiscard]] const CallTally* final_call_of(BlockId id) const {
    const ElfAddress last = cfg_.instructions_of(id).back().address;
    const auto call = std::ranges::lower_bound(cfg_.calls, last, {}, &Call::at);
    return call != cfg_.calls.end() && call->at == last ? &calls_[call - cfg_.calls.begin()] : nullptr;
  }

  /// The weight of a block among those that share a landing pad.
  [[nodiscard]] double throw_weight(BlockId id) const {
    const CallTally* call = final_call_of(id);
    const double missing = call != nullptr ? std::max(call->shortfall() - call->noise(), 0.0) : 0;
    return missing + (kBaseThrowShare * tallies_.blocks[index_of(id)].executions);
  }

  /// No trace follows a throw to its end, so a landing pad's count is divided among its calls by the returns that they
  /// lack. An exception edge that leads elsewhere has only that lack to go by.
  void tally_exceptions() {
    std::vector<double> throwers(cfg_.blocks.size());
    for (const Edge& edge : cfg_.edges) {
      if (edge.kind == EdgeKind::Exception && edge.to) throwers[index_of(*edge.to)] += throw_weight(edge.from);
    }
    for (std::size_t index = 0; index < cfg_.edges.size(); ++index) {
      const Edge& edge = cfg_.edges[index];
      if (edge.kind != EdgeKind::Exception) continue;
      if (!edge.to || !cfg_.block(*edge.to).is_landing_pad) {
        if (const CallTally* call = final_call_of(edge.from)) tallies_.edges[index] = call->unreturned();
      } else if (const double total = throwers[index_of(*edge.to)]; total > 0) {
        tallies_.edges[index] = plus_share({}, tallies_.blocks[index_of(*edge.to)], throw_weight(edge.from) / total);
      }
    }
  }

  /// If a call lacks returns and no exception accounts for them, traces missed how it usually ends. The ends that they
  /// did see are then no fair sample.
  void discard_partial_outcomes(BlockId id) {
    const Block& block = cfg_.block(id);
    const CallTally* call = final_call_of(id);
    if (call == nullptr || block.end != BlockEnd::Fallthrough || !call->lacks_returns()) return;
    const auto edges = std::span(tallies_.edges).subspan(block.first_edge, block.edge_count);
    double thrown = 0;
    for (const Traversals& edge : edges.subspan(1)) thrown += edge.executions;
    if (!accounts_for(thrown, call->shortfall())) std::ranges::fill(edges, Traversals{});
  }

  const Cfg& cfg_;
  const ModuleEvidence& evidence_;
  std::vector<CallTally> calls_;
  std::vector<RowSum> ran_;        // for each instruction
  std::vector<RowSum> continued_;  // for each instruction, the runs that continued to the next one
  TraceTallies tallies_;
};

}  // namespace

TraceTallies tally_traces(const Cfg& cfg, const ModuleEvidence& evidence) { return Tallier(cfg, evidence).tally(); }

bool lacks_seen_edges(const Cfg& cfg, const ModuleEvidence& evidence) {
  for (std::size_t index = 0; index < cfg.blocks.size(); ++index) {
    const BlockId id = block_id(index);
    if (cfg.instructions_of(id).back().kind != InstructionKind::IndirectJump) continue;
    for (const TakenBranch& branch : evidence.branches_in(last_instruction_of(cfg, id))) {
      const std::optional<std::size_t> edge = edge_taken(cfg, cfg.block(id), branch);
      if (branch.to && (!edge || !cfg.edges[*edge].target)) return true;
    }
  }
  return false;
}

}  // namespace cfgprof
