#include "analysis/derive/findings.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/number_text.h"
#include "model/profile/count.h"
#include "model/profile/doubt.h"

namespace cfgprof {
namespace {

constexpr double kMinHotShare = 0.05;  // of the hottest block's count
constexpr std::size_t kMaxFindingsPerKind = 3;
constexpr double kMinMispredictionRate = 0.05;
constexpr double kMinMispredictions = 10;
constexpr Interval kUnbiased{0.25, 0.75};
constexpr double kMinMostlyTaken = 0.8;
constexpr double kMinClearBias = 0.65;
constexpr double kMinDominantTargetShare = 0.9;
constexpr std::uint64_t kMinCalls = 50;
constexpr double kMinTrips = 1.5;

// Rough costs in cycles for each execution, used only to rank findings of different kinds.
constexpr double kMissCost = 15;
constexpr double kPossibleMissCost = 4;
constexpr double kIndirectCallCost = 2;
constexpr double kTakenJumpCost = 1;
constexpr double kInformationalCost = 0.25;

/// As "46.5% to 53.4%".
std::string range_text(Interval interval) {
  const auto [low, high] = percent_ends(interval);
  return fmt::format("{}% to {}%", low, high);
}

std::string rate_text(const EdgeProfile& edge) { return probability_text(edge.probability, edge.interval); }

/// Checks one function's profile for each kind of finding.
class Finder {
 public:
  explicit Finder(const FunctionProfile& function) : function_(function), cfg_(function.cfg) {
    for (const BlockProfile& block : function.blocks) hottest_ = std::max(hottest_, block.count.to_double());
  }

  std::vector<Finding> find() && {
    for (std::size_t block = 0; block < cfg_.blocks.size(); ++block) {
      if (!is_hot(block_id(block))) continue;
      const bool has_predictions = add_mispredictions(block_id(block));
      if (const EdgeProfile* taken = taken_edge(block_id(block))) {
        if (!has_predictions) add_unbiased(block_id(block), *taken);
        add_one_sided(block_id(block), *taken);
      }
    }
    for (const CallProfile& call : function_.calls) add_dominant_target(call);
    add_loops();

    std::ranges::stable_sort(found_, std::greater(), &RankedFinding::weight);
    std::vector<Finding> findings;
    std::map<FindingKind, std::size_t> kinds;
    for (RankedFinding& each : found_) {
      each.finding.origin = cfg_.origin;
      if (++kinds[each.finding.kind] <= kMaxFindingsPerKind) findings.push_back(std::move(each.finding));
    }
    return findings;
  }

 private:
  struct RankedFinding {
    double weight = 0;
    Finding finding;
  };
  /// How often a loop is left, with the bounds of that count's interval.
  struct Exits {
    double count = 0;
    double low = 0;
    double high = 0;
    double measured = 0;      // the part of `count` on measured edges
    std::uint64_t tests = 0;  // all outcomes seen at their jumps
  };

  [[nodiscard]] double count_of(BlockId block) const { return function_.blocks[index_of(block)].count.to_double(); }
  [[nodiscard]] bool is_hot(BlockId block) const { return hottest_ > 0 && count_of(block) >= kMinHotShare * hottest_; }
  [[nodiscard]] ElfAddress jump_of(BlockId block) const { return cfg_.instructions_of(block).back().address; }
  [[nodiscard]] std::span<const EdgeProfile> edges_of(BlockId block) const {
    return std::span(function_.edges).subspan(cfg_.block(block).first_edge, cfg_.block(block).edge_count);
  }
  [[nodiscard]] std::uint64_t outcomes_of(BlockId block) const {
    std::uint64_t outcomes = 0;
    for (const EdgeProfile& edge : edges_of(block)) outcomes = saturating_add(outcomes, edge.observed);
    return outcomes;
  }
  /// Null unless the block ends in a conditional jump that was measured.
  [[nodiscard]] const EdgeProfile* taken_edge(BlockId block) const {
    if (cfg_.block(block).end != BlockEnd::ConditionalJump || edges_of(block).empty()) return nullptr;
    if (cfg_.patch_at(jump_of(block)) != nullptr) return nullptr;  // its odds are those of the patch being in place
    const EdgeProfile& edge = edges_of(block).front();
    return edge.origin == Origin::Measured && edge.interval ? &edge : nullptr;
  }

  [[nodiscard]] std::string source_line_of(ElfAddress address) const {
    const SourceMap& source = function_.source;
    const auto instruction = std::ranges::lower_bound(cfg_.instructions, address, {}, &Instruction::address);
    const SourcePosition* at = source.innermost(instruction - cfg_.instructions.begin());
    while (at != nullptr && at->line == 0) at = source.caller_of(*at);
    return at != nullptr ? fmt::format("{}:{}", source.files[at->file], at->line) : "";
  }

  void add(double cost, Finding finding) {
    finding.count = function_.blocks[index_of(finding.block)].count;
    finding.count_interval = function_.blocks[index_of(finding.block)].count_interval;
    finding.source = source_line_of(finding.at);
    found_.push_back({cost * finding.count.to_double(), std::move(finding)});
  }

  void add_jump(FindingKind kind, BlockId block, double cost, std::string summary) {
    const EdgeProfile& taken = edges_of(block).front();
    const Interval interval = taken.interval.value_or(Interval{});
    add(cost, {.kind = kind,
               .block = block,
               .at = jump_of(block),
               .value = taken.probability,
               .value_interval = interval,
               .observed = outcomes_of(block),
               .summary = std::move(summary),
               .evidence = fmt::format("{} from {} outcomes", range_text(interval), outcomes_of(block))});
  }

  /// Returns whether the source reported on the prediction of this block's jump at all.
  bool add_mispredictions(BlockId block) {
    std::uint64_t records = 0;
    double misses = 0;
    double misses_per_run = 0;
    for (const EdgeProfile& edge : edges_of(block)) {
      if (!edge.misprediction_rate) continue;
      records = saturating_add(records, edge.observed);
      misses += *edge.misprediction_rate * static_cast<double>(edge.observed);
      misses_per_run += *edge.misprediction_rate * edge.probability;
    }
    if (records == 0) return false;
    const double rate = misses / static_cast<double>(records);
    if (rate < kMinMispredictionRate || misses < kMinMispredictions) return true;
    const Interval interval = interval_of_share(rate, static_cast<double>(records));
    add(kMissCost * misses_per_run, {.kind = FindingKind::Mispredicted,
                                     .block = block,
                                     .at = jump_of(block),
                                     .value = rate,
                                     .value_interval = interval,
                                     .observed = records,
                                     .summary = fmt::format("jump is mispredicted {} of the times that it is taken",
                                                            probability_text(rate, interval)),
                                     .evidence = fmt::format("{:.0f} of {} branch records", misses, records)});
    return true;
  }

  void add_unbiased(BlockId block, const EdgeProfile& taken) {
    const Interval interval = taken.interval.value_or(Interval{});
    if (interval.low < kUnbiased.low || interval.high > kUnbiased.high) return;
    add_jump(FindingKind::Unbiased, block, kPossibleMissCost * std::min(taken.probability, 1 - taken.probability),
             fmt::format("jump is taken {} of the time, so it may be hard to predict", rate_text(taken)));
  }

  void add_one_sided(BlockId block, const EdgeProfile& taken) {
    const Interval interval = taken.interval.value_or(Interval{});
    const std::optional<BlockId> to = cfg_.edges_from(block).front().to;
    if (to && *to > block && !closes_loop(block, *to) && interval.low >= kMinMostlyTaken) {
      add_jump(FindingKind::TakenHotPath, block, kTakenJumpCost * taken.probability,
               fmt::format("the hot path is a forward jump, taken {} of the time", rate_text(taken)));
    }
    const double prior = taken.static_probability;
    if ((prior <= 1 - kMinClearBias && interval.low >= kMinClearBias) ||
        (prior >= kMinClearBias && interval.high <= 1 - kMinClearBias)) {
      add_jump(FindingKind::Surprise, block, kInformationalCost,
               fmt::format("jump is taken {} of the time, against a static estimate of {}", rate_text(taken),
                           percent(prior)));
    }
  }

  void add_dominant_target(const CallProfile& call) {
    if (!call.is_indirect || call.targets.empty() || !is_hot(call.block)) return;
    std::uint64_t observed = 0;
    for (const CallTarget& target : call.targets) observed = saturating_add(observed, target.observed);
    const CallTarget& first = call.targets.front();
    if (observed < kMinCalls || first.share < kMinDominantTargetShare || !first.function.address) return;
    const Interval interval = first.share_interval.value_or(Interval{});
    add(kIndirectCallCost * first.share,
        {.kind = FindingKind::DominantTarget,
         .block = call.block,
         .at = call.at,
         .value = first.share,
         .value_interval = interval,
         .observed = observed,
         .summary = fmt::format("{} of an indirect call's runs go to {}", probability_text(first.share, interval),
                                first.function.name),
         .evidence = fmt::format("{} from {} calls seen", range_text(interval), observed)});
  }

  [[nodiscard]] const Loop& loop(LoopId id) const { return function_.loops.loops[index_of(id)]; }
  [[nodiscard]] std::optional<LoopId> innermost(std::optional<BlockId> block) const {
    return block && !function_.loops.loops.empty() ? function_.loops.innermost[index_of(*block)] : std::nullopt;
  }
  [[nodiscard]] bool loop_contains(LoopId outer, std::optional<BlockId> block) const {
    std::optional<LoopId> inner = innermost(block);
    while (inner && loop(*inner).depth > loop(outer).depth) inner = loop(*inner).parent;
    return inner == outer;
  }
  [[nodiscard]] bool closes_loop(BlockId from, BlockId to) const {
    const std::optional<LoopId> id = innermost(to);
    return id && loop(*id).header == to && loop_contains(*id, from);
  }

  [[nodiscard]] std::map<LoopId, Exits> exits_by_loop() const {
    std::map<LoopId, Exits> loops;
    for (std::size_t index = 0; index < cfg_.edges.size(); ++index) {
      const Edge& edge = cfg_.edges[index];
      const EdgeProfile& profile = function_.edges[index];
      if (edge.kind == EdgeKind::Exception) continue;
      const Interval interval = profile.interval.value_or(Interval{});
      for (auto id = innermost(edge.from); id && !loop_contains(*id, edge.to); id = loop(*id).parent) {
        Exits& exits = loops[*id];
        exits.count += count_of(edge.from) * profile.probability;
        exits.low += count_of(edge.from) * interval.low;
        exits.high += count_of(edge.from) * interval.high;
        if (profile.origin != Origin::Measured) continue;
        exits.measured += count_of(edge.from) * profile.probability;
        exits.tests = saturating_add(exits.tests, outcomes_of(edge.from));
      }
    }
    return loops;
  }

  /// A longjmp back to its `setjmp` makes a cycle in the graph, but no loop in the program.
  [[nodiscard]] bool is_closed_by_longjmp(BlockId header) const {
    return !cfg_.block(header).is_landing_pad && std::ranges::any_of(cfg_.edges, [&](const Edge& edge) {
      return edge.kind == EdgeKind::Exception && edge.to == header;
    });
  }

  void add_loops() {
    for (const auto& [id, exits] : exits_by_loop()) {
      const BlockId header = loop(id).header;
      if (loop(id).irreducible || !is_hot(header) || exits.tests == 0 || exits.measured < exits.count / 2) continue;
      if (!(exits.count > 0) || is_closed_by_longjmp(header)) continue;
      // A loop is entered at least once, so it cannot repeat more often than its header ran.
      const double most = std::max(Count::of(function_.blocks[index_of(header)]).high().to_double(), 1.0);
      const auto trips = [&](double leaving) { return std::max(count_of(header) / leaving, 1.0); };
      const double likeliest = trips(exits.count);
      const Interval interval{trips(exits.high), exits.low > 0 ? trips(exits.low) : std::max(most, likeliest)};
      const bool is_known = exits.low > 0 && is_well_known(likeliest, interval.low, interval.high);
      const double value = is_known ? likeliest : interval.low;
      if (value < kMinTrips) continue;
      add(kInformationalCost,
          {.kind = FindingKind::Loop,
           .block = header,
           .at = cfg_.block(header).range.start,
           .value = value,
           .value_interval = interval,
           .is_lower_bound = !is_known,
           .observed = exits.tests,
           .summary = fmt::format("loop runs {} {} times for each entry", is_known ? "about" : "at least",
                                  trips_text(value, !is_known)),
           .evidence = is_known ? fmt::format("{} to {} from {} outcomes", trips_text(interval.low, false),
                                              trips_text(interval.high, false), exits.tests)
                                : fmt::format("too few exits among {} outcomes to say more", exits.tests)});
    }
  }

  const FunctionProfile& function_;
  const Cfg& cfg_;
  double hottest_ = 0;
  std::vector<RankedFinding> found_;
};

}  // namespace

std::vector<Finding> findings_of(const FunctionProfile& function) { return Finder(function).find(); }

}  // namespace cfgprof
