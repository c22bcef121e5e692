#include "analysis/derive/unseen_code.h"

#include "support/check.h"
#include "support/test_profile.h"

namespace cfgprof::test {
namespace {

TEST_CASE("unseen code is cleared, but not the path to code that was seen") {
  const TestCfg graph{
      {"entry", "unseen", 0.1}, {"entry", "way", 0.9}, {"unseen", "end"}, {"way", "seen"}, {"seen", "end"}};
  FunctionProfile profile = test_profile(graph, {100, 10, 90, 100, 90});
  for (BlockProfile& block : profile.blocks) block.samples = 0;
  for (EdgeProfile& edge : profile.edges) edge.observed = 0;
  profile.blocks[index_of(graph.id("seen"))].samples = 1;
  clear_unseen_code(profile);
  std::vector<std::uint64_t> counts;
  counts.reserve(profile.blocks.size());
  for (const BlockProfile& block : profile.blocks) counts.push_back(block.count.value());
  CHECK(counts == std::vector<std::uint64_t>{100, 0, 90, 100, 90});
  CHECK(profile.edges[graph.edge("entry", "unseen")].count == Frequency());
  CHECK(profile.edges[graph.edge("entry", "way")].count > Frequency(88));
}

TEST_CASE("a loop that was seen only from within keeps a path in and a path out") {
  const TestCfg graph{{"entry", "early", 0.5}, {"entry", "before", 0.5}, {"early", "end"},         {"before", "head"},
                      {"head", "body"},        {"body", "head", 0.999},  {"body", "after", 0.001}, {"after", "end"}};
  FunctionProfile profile = test_profile(graph, {2, 1, 1, 2, 1000, 1000, 1});
  for (EdgeProfile& edge : profile.edges) edge.observed = 0;
  for (BlockProfile& block : profile.blocks) block.samples = 0;
  profile.edges[graph.edge("head", "body")].observed = profile.edges[graph.edge("body", "head")].observed = 50;
  clear_unseen_code(profile);
  for (const auto& [from, to] :
       {std::pair("entry", "before"), {"before", "head"}, {"body", "after"}, {"after", "end"}}) {
    CAPTURE(from, to);
    CHECK(profile.blocks[index_of(graph.id(from))].count > Frequency());
    CHECK(profile.edges[graph.edge(from, to)].count > Frequency());
  }
  CHECK(profile.blocks[index_of(graph.id("early"))].count == Frequency());
}

TEST_CASE("the measured part weighs each jump by its executions") {
  const TestCfg graph{{"a", "b", 0.25}, {"a", "end", 0.75}, {"b", "c", 0.5}, {"b", "end", 0.5}, {"c", "end"}};
  FunctionProfile profile = test_profile(graph, {400, 100, 400, 50});
  for (const char* to : {"c", "end"}) profile.edges[graph.edge("b", to)].origin = Origin::Blended;
  CHECK(measured_part(profile) == Approx(0.8));
}

TEST_CASE("a function without branches is measured by its samples") {
  FunctionProfile profile = test_profile(TestCfg{{"a", "end"}}, {400, 400});
  profile.samples = kSamplesOfMeasuredFunction - 1;
  CHECK(measured_part(profile) == 0);
  ++profile.samples;
  CHECK(measured_part(profile) == 1);
}

}  // namespace
}  // namespace cfgprof::test
