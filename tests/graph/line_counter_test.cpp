#include "graph/line_counter.h"

#include <rapidcheck.h>

#include <algorithm>

#include "graph/digraph.h"
#include "graph/entry_count.h"
#include "graph/propagate.h"
#include "support/check.h"
#include "support/random_cfg.h"
#include "support/test_profile.h"

namespace cfgprof::test {
namespace {

double runs_of(const TestCfg& graph, const FunctionProfile& profile, std::initializer_list<std::string_view> blocks) {
  std::vector<LineSite> sites;
  for (const std::string_view name : blocks) {
    sites.push_back({graph.id(name), profile.blocks[index_of(graph.id(name))].count.to_double()});
  }
  return LineCounter(profile).runs_of(sites);
}

TEST_CASE("duplicated copies of a line add up, and consecutive pieces of it do not") {
  const TestCfg graph{{"top", "left", 0.25}, {"top", "right", 0.75}, {"left", "join"},
                      {"right", "join"},     {"join", "join", 0.9},  {"join", "end", 0.1}};
  const FunctionProfile profile = test_profile(graph, {1000, 250, 750, 10000, 1000});
  CHECK(runs_of(graph, profile, {"left", "right"}) == Approx(1000).margin(2));
  CHECK(runs_of(graph, profile, {"top", "right"}) == Approx(1000).margin(2));
  CHECK(runs_of(graph, profile, {"top", "join"}) == Approx(10000).margin(2));
}

TEST_CASE("exports give a function's own entries, and never none") {
  FunctionProfile profile = test_profile({{"loop", "loop", 0.75}, {"loop", "end", 0.25}}, {400, 100});
  profile.entries = Frequency(97);
  CHECK(entry_count(profile) == Frequency(97));
  profile.entries = Frequency();
  CHECK(entry_count(profile) == Frequency(1));
}

TEST_CASE("a line runs as often as its hottest site at least, and as all its sites at most") {
  CHECK(rc::check([](std::uint32_t seed) {
    const TestCfg test = random_cfg(seed, *rc::gen::inRange(2U, 25U));
    const Digraph graph = Digraph::of(test.cfg());
    RC_ASSERT(postorder(graph).size() == graph.node_count());
    std::vector<double> weights;
    for (const Probability probability : test.probabilities()) weights.push_back(probability.to_double());
    std::vector<std::uint64_t> counts;
    for (const double visits : propagate(graph, find_loops(graph), weights)) {
      counts.push_back(Frequency::from_double(visits * 1e6).value());
    }
    std::vector<LineSite> sites;
    double sum = 0;
    for (std::size_t block = 0; block < counts.size(); block += *rc::gen::inRange(1U, 6U)) {
      sites.push_back({block_id(block), static_cast<double>(counts[block])});
      sum += sites.back().count;
    }
    const FunctionProfile profile = test_profile(test, counts);
    const double runs = LineCounter(profile).runs_of(sites);
    RC_ASSERT(runs >= std::ranges::max(sites, {}, &LineSite::count).count);
    RC_ASSERT(runs <= sum);
  }));
}

}  // namespace
}  // namespace cfgprof::test
