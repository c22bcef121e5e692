#include "analysis/infer/blend.h"

#include <rapidcheck.h>

#include <algorithm>
#include <cmath>

#include "analysis/estimate/estimate.h"
#include "analysis/infer/symmetric_solver.h"
#include "graph/infrequent.h"
#include "model/evidence/event_cost.h"
#include "support/check.h"
#include "support/random_cfg.h"
#include "traces.h"

namespace cfgprof::test {
namespace {

constexpr double kPeriod = 1e6;
constexpr std::uint16_t kZeroFlag = 0x40;

/// Builds evidence from synthetic timer ticks in a test function.
class Recording {
 public:
  explicit Recording(const TestCfg& test) : test_(test) {}

  void add(BlockId block, std::size_t instruction, std::uint64_t count, std::optional<std::uint16_t> flags = {}) {
    if (count == 0) return;
    const ElfAddress address = test_.cfg().instructions_of(block)[instruction].address;
    evidence_.groups[0].ticks.push_back({.at = {.offset = FileOffset{address - kLoadedAt}},
                                         .flags = flags,
                                         .tally = {count, count, static_cast<double>(count) * kPeriod}});
  }
  /// Adds `each` ticks to every instruction of the block but the first, which ticks skid past.
  void spread(std::string_view block, std::uint64_t each) {
    for (const std::size_t instruction : {1U, 2U, 3U}) add(test_.id(block), instruction, each);
  }

  Evidence& evidence() { return evidence_; }
  [[nodiscard]] ModuleEvidence module_evidence() const {
    return {evidence_, ModuleIndex{0}, {&kSegment, 1}, exposures_of(evidence_)};
  }
  [[nodiscard]] FunctionProfile profile() const {
    return blend({test_.cfg(), estimate(test_.cfg(), Strategy::Heuristic)}, module_evidence(), kDefaultInfrequentShare);
  }

 private:
  const TestCfg& test_;
  Evidence evidence_{.modules = {Module{}}, .groups = {EvidenceGroup{}}};
};

TestCfg plain_looped_diamond() {
  TestCfg test{{"entry", "head"},  {"head", "rare"},  {"head", "usual"}, {"rare", "latch"},
               {"usual", "latch"}, {"latch", "head"}, {"latch", "exit"}};
  test.cfg().blocks[index_of(test.id("head"))].test.condition = Condition::Equal;
  return test;
}

Recording ninety_ten(const TestCfg& test, std::uint64_t scale) {
  Recording recording(test);
  recording.spread("head", 10 * scale);
  recording.spread("rare", scale);
  recording.spread("usual", 9 * scale);
  recording.spread("latch", 10 * scale);
  return recording;
}

double width_of(const EdgeProfile& edge) { return must(edge.interval).high - must(edge.interval).low; }

/// Whether each block's inflow and outflow equal its count, apart from rounding.
bool conserves_flow(const FunctionProfile& profile) {
  std::vector<double> in(profile.blocks.size());
  std::vector<double> out(profile.blocks.size());
  for (std::size_t edge = 0; edge < profile.edges.size(); ++edge) {
    const Edge& ends = profile.cfg.edges[edge];
    out[index_of(ends.from)] += profile.edges[edge].count.to_double();
    in[index_of(must(ends.to))] += profile.edges[edge].count.to_double();
  }
  for (std::size_t block = 0; block < profile.blocks.size(); ++block) {
    const auto count = Approx(profile.blocks[block].count.to_double()).epsilon(1e-7).margin(200);
    if (block != index_of(profile.cfg.entry) && in[block] != count) return false;
    if (profile.cfg.blocks[block].edge_count > 0 && out[block] != count) return false;
  }
  return true;
}

TEST_CASE("arms of equal cost get probabilities in proportion to their ticks") {
  const TestCfg test = plain_looped_diamond();
  const std::uint64_t scale = GENERATE(30U, 3000U, 3'000'000U);
  const FunctionProfile profile = ninety_ten(test, scale).profile();
  const EdgeProfile& usual = profile.edges[test.edge("head", "usual")];
  CHECK(usual.probability == Approx(0.9).margin(0.04));
  CHECK(usual.origin == Origin::Inferred);
  CHECK(must(usual.interval).low < 0.9);
  CHECK(must(usual.interval).high > 0.9);
  CHECK(profile.edges[test.edge("latch", "head")].probability > 0.99);
  CHECK(profile.blocks[index_of(test.id("entry"))].infrequent);
  CHECK(profile.samples == 90 * scale);
  CHECK(conserves_flow(profile));
}

TEST_CASE("counts are executions, whatever a source's unit") {
  const TestCfg test{{"entry", "body"}, {"body", "body"}, {"body", "exit"}};
  Recording recording(test);
  recording.spread("body", 1000);
  const double count = recording.profile().blocks[1].count.to_double();
  const double nanoseconds_a_round = 3000 * kPeriod / count;
  CHECK(nanoseconds_a_round > 0.15);
  CHECK(nanoseconds_a_round < 1.5);

  EvidenceGroup in_cycles = recording.evidence().groups[0];
  in_cycles.source.unit = PeriodUnit::Cycles;
  for (TickRow& row : in_cycles.ticks) row.tally.weight /= nanoseconds_per(PeriodUnit::Cycles);
  recording.evidence().groups.push_back(in_cycles);
  CHECK(recording.profile().blocks[1].count.to_double() == Approx(2 * count).epsilon(0.02));
  CHECK(recording.module_evidence().addresses().size() == 3);
}

TEST_CASE("flags at a jump give its outcomes, and more of them narrow the interval") {
  const TestCfg test = plain_looped_diamond();
  const auto taken_edge = [&](std::uint64_t taken, std::uint64_t not_taken) {
    Recording recording(test);
    recording.add(test.id("head"), 3, taken, kZeroFlag);
    recording.add(test.id("head"), 3, not_taken, 0);
    recording.add(test.id("head"), 2, 5, kZeroFlag);  // an instruction that sets the flags is still to run
    return recording.profile().edges[test.edge("head", "rare")];
  };
  const EdgeProfile thin = taken_edge(0, 2);
  CHECK(thin.origin == Origin::Blended);
  CHECK(thin.probability > 0.01);
  const EdgeProfile thick = taken_edge(300, 100);
  CHECK(thick.origin == Origin::Measured);
  CHECK(thick.observed == 300);
  CHECK(thick.probability == Approx(0.75).margin(0.05));
  CHECK(width_of(thick) < width_of(thin));
}

TEST_CASE("flags from before a call say nothing about a jump after it") {
  TestCfg test = plain_looped_diamond();
  Instruction& last_but_one = test.cfg().instructions[test.cfg().block(test.id("head")).first_instruction + 2];
  last_but_one.kind = InstructionKind::Call;
  last_but_one.writes_flags = false;
  Recording recording(test);
  recording.add(test.id("head"), 2, 50, kZeroFlag);
  CHECK(recording.profile().edges[test.edge("head", "rare")].observed == 0);
}

TEST_CASE("a function with no evidence keeps its static probabilities") {
  const TestCfg test = plain_looped_diamond();
  Recording recording = ninety_ten(test, 10);
  for (TickRow& row : recording.evidence().groups[0].ticks) {
    if (row.tally.count == 10) {
      row.role = TickRole::TraceEnd;
    } else {
      row.at.module = ModuleIndex{1};
    }
  }
  CHECK(recording.module_evidence().addresses().empty());
  const FunctionProfile profile = recording.profile();
  for (const BlockProfile& block : profile.blocks) CHECK(block.count == Frequency());
  for (const EdgeProfile& edge : profile.edges) {
    CHECK(edge.origin == Origin::Static);
    CHECK(edge.probability == edge.static_probability);
    CHECK_FALSE(edge.interval);
  }
}

TEST_CASE("code that no tick came near keeps its estimate, with a wide interval") {
  const TestCfg test{{"entry", "unseen"}, {"entry", "hot"}, {"unseen", "a"}, {"unseen", "b"}};
  Recording recording(test);
  recording.spread("entry", 500);
  recording.spread("hot", 500);
  const FunctionProfile profile = recording.profile();
  CHECK(profile.edges[test.edge("entry", "hot")].probability > 0.99);
  CHECK(profile.edges[test.edge("unseen", "a")].origin == Origin::Static);
  CHECK(width_of(profile.edges[test.edge("unseen", "a")]) > 0.9);
}

TEST_CASE("an endless loop is entered far less often than it runs") {
  const TestCfg test{{"entry", "spin"}, {"spin", "spin"}};
  Recording recording(test);
  recording.spread("spin", 10'000);
  const FunctionProfile profile = recording.profile();
  CHECK(profile.blocks[0].count.value() < profile.blocks[1].count.value() / 10'000);
  CHECK(profile.edges[1].probability == 1);
}

TEST_CASE("a block that no known edge reaches is still as hot as its ticks") {
  const TestCfg test{{"entry", "exit"}, {"orphan", "exit"}, {"dead", "exit"}};
  Recording recording(test);
  recording.spread("entry", 10);
  recording.spread("orphan", 1000);
  recording.spread("exit", 1010);
  const FunctionProfile profile = recording.profile();
  CHECK(profile.blocks[index_of(test.id("orphan"))].count.value() > 20 * profile.blocks[0].count.value());
  CHECK(profile.blocks[index_of(test.id("dead"))].count == Frequency());
}

TEST_CASE("a threaded interpreter's jumps all lead to its hot handlers") {
  std::vector<TestEdge> edges;
  for (int from = 0; from < 40; ++from) {
    for (int to = 1; to <= 40; ++to) edges.push_back({std::to_string(from), std::to_string(to)});
  }
  const TestCfg test(edges);
  Recording recording(test);
  recording.spread("7", 3000);
  recording.spread("21", 1000);
  const FunctionProfile profile = recording.profile();
  const double hotter = profile.edges[test.edge("21", "7")].probability;
  const double cooler = profile.edges[test.edge("21", "21")].probability;
  // Three times the time need not be three times the runs, so the ratio is drawn towards 1.
  CHECK(hotter / cooler > 1.5);
  CHECK(hotter / cooler < 3);
  CHECK(hotter + cooler > 0.99);
  CHECK(profile.edges[test.edge("21", "8")].probability < 0.001);
  CHECK(conserves_flow(profile));
}

TEST_CASE("for any ticks in any graph, flow is conserved and intervals hold their estimates") {
  CHECK(rc::check([](std::uint32_t seed) {
    const unsigned blocks = *rc::gen::inRange(2U, 30U);
    const TestCfg test = random_cfg(seed, blocks);
    std::mt19937 random(seed);
    Recording recording(test);
    for (auto rows = 1 + (random() % 40); rows > 0; --rows) {
      recording.add(block_id(random() % blocks), random() % 4, 1ULL << (random() % 16));
    }
    const FunctionProfile profile = recording.profile();
    RC_ASSERT(conserves_flow(profile));
    for (const BlockProfile& block : profile.blocks) RC_ASSERT(block.samples == 0 || block.count.value() > 0);
    for (const EdgeProfile& edge : profile.edges) {
      const Interval interval = must(edge.interval);
      RC_ASSERT(0 <= interval.low && interval.low <= edge.probability);
      RC_ASSERT(edge.probability <= interval.high && interval.high <= 1);
    }
  }));
}

TEST_CASE("the sparse inverse agrees with solving for each column") {
  constexpr std::uint32_t kSize = 30;
  std::mt19937 random(1);
  std::vector<SymmetricSolver::Entry> entries;
  for (std::uint32_t row = 0; row < kSize; ++row) {
    entries.push_back({row, row, row % 2 == 0 ? 9.0 : -9.0});
    entries.push_back({row, static_cast<std::uint32_t>(random() % kSize), 1.5});
    entries.push_back({row, (row + 1) % kSize, -1});
  }
  SymmetricSolver solver(kSize, entries);
  REQUIRE(solver.factor(entries));
  solver.invert();
  for (const auto& [row, column, value] : entries) {
    std::vector<double> unit(kSize);
    unit[column] = 1;
    CHECK(solver.inverse_at(row, column) == Approx(solver.solve(unit)[row]).margin(1e-12));
  }
}

}  // namespace
}  // namespace cfgprof::test
