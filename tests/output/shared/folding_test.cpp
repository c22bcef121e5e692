#include "output/shared/folding.h"

#include "support/check.h"
#include "support/test_profile.h"

namespace cfgprof::test {
namespace {

TEST_CASE("blocks are revealed in order: the entry, slow blocks, a switch's likely cases, and then by count") {
  const TestCfg graph{{"entry", "switch"},      {"switch", "busy", 0.89}, {"switch", "likely", 0.1},
                      {"switch", "slow", 0.01}, {"busy", "loop1"},        {"loop1", "loop2"},
                      {"loop2", "loop3"},       {"loop3", "loop4"},       {"loop4", "loop5"},
                      {"loop5", "loop6"},       {"loop6", "loop7"},       {"loop7", "loop8"},
                      {"loop8", "loop1"},       {"slow", "error"}};
  FunctionProfile function = test_profile(graph, std::vector<std::uint64_t>(graph.cfg().blocks.size(), 90'000));
  const auto set = [&](std::string_view name, BlockProfile block) {
    function.blocks[index_of(graph.id(name))] = block;
  };
  set("entry", {.count = Frequency(1)});
  set("switch", {.count = Frequency(1000)});
  set("busy", {.count = Frequency(890)});
  set("likely", {.count = Frequency(100)});
  set("slow", {.count = Frequency(10), .samples = 50});
  set("error", {.count = Frequency(1), .infrequent = true});

  const Folding folding = fold_cold_blocks(function, 12);
  std::vector<BlockId> expected;
  for (const char* name : {"entry", "slow", "switch", "busy", "likely", "loop1", "loop2", "loop3", "loop4", "loop5",
                           "loop6", "loop7", "loop8", "error"}) {
    expected.push_back(graph.id(name));
  }
  CHECK(folding.reveal_order == expected);
  CHECK(folding.shown_count == 12);
  CHECK(folding.owners[index_of(graph.id("loop8"))] == graph.id("loop7"));
  CHECK(folding.owners[index_of(graph.id("error"))] == graph.id("slow"));

  SECTION("a negligible block stays folded although there is room, unless the whole function fits") {
    set("loop8", {.count = Frequency(1), .infrequent = true});
    CHECK(fold_cold_blocks(function, 13).shown_count == 12);
    CHECK(fold_cold_blocks(function, 14).shown_count == 14);
  }
}

}  // namespace
}  // namespace cfgprof::test
