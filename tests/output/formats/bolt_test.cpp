#include "output/formats/bolt_profile.h"
#include "support/check.h"
#include "support/test_profile.h"

namespace cfgprof::test {
namespace {

TEST_CASE("BOLT's records have mispredictions, skip padding, and count calls from outside") {
  const TestCfg graph{{"top", "top", 0.5}, {"top", "padding", 0.5}, {"padding", "end"}};
  FunctionProfile function = test_profile(graph, {200, 100, 100});
  function.edges[graph.edge("top", "top")].misprediction_rate = 0.25;
  for (std::size_t i = 0; i < function.cfg.instructions.size(); ++i) {
    function.cfg.instructions[i].kind = i / 4 == 1 ? InstructionKind::Nop : InstructionKind::Move;
  }
  const SymbolTable symbols{{{"a b", {ElfAddress{0x1000}, ElfAddress{0x1030}}, 2}}};
  BoltProfile bolt({}, symbols);
  REQUIRE(bolt.add(function));
  const std::string records = std::move(bolt).finish();
  CHECK(records ==
        "1 a\\ b/2 c 1 a\\ b/2 0 25 100\n"
        "1 a\\ b/2 c 1 a\\ b/2 20 0 100\n"
        "0 [unknown] 0 1 a\\ b/2 0 0 100\n");
}

}  // namespace
}  // namespace cfgprof::test
