#include "model/code/analysis_codec.h"

#include "analysis/estimate/analyser.h"
#include "analysis/estimate/estimate.h"
#include "base/bytes/compression.h"
#include "support/check.h"
#include "support/properties.h"
#include "support/random_cfg.h"

namespace cfgprof::test {
namespace {

AnalysedFunction random_analysis(std::uint32_t seed) {
  Cfg cfg = random_cfg(seed, 2 + (seed % 20)).cfg();
  cfg.name.clear();
  cfg.architecture = {};
  return {cfg, estimate(cfg, Strategy::Heuristic)};
}

TEST_CASE("an analysis survives encoding") {
  rc::prop("round trip", [](std::uint32_t seed) {
    const AnalysedFunction function = random_analysis(seed);
    RC_ASSERT(must(decode_analysis(encode_analysis(function))) == function);
  });
}

TEST_CASE("the analyses of a real program survive encoding, all but their names") {
  const Program program = must(ElfImage::open("/usr/bin/gzip").and_then(Program::open));
  REQUIRE(program.functions().size() > 50);
  for (const FunctionId id : program.functions()) {
    AnalysedFunction function = must(analyse(program, id, Strategy::Heuristic));
    INFO(function.cfg.name);
    function.cfg.name.clear();
    function.cfg.symbol.clear();
    function.cfg.architecture = {};
    CHECK((must(decode_analysis(encode_analysis(function))) == function));
  }
}

TEST_CASE("a changed analysis is refused, or its indices are all in range") {
  rc::prop("one byte changed", [](std::uint32_t seed, std::uint32_t position, std::uint8_t value) {
    Bytes plain = must(decompress(encode_analysis(random_analysis(seed)), 1 << 20));
    plain[position % plain.size()] = value;
    const Result<AnalysedFunction> function = decode_analysis(compress(plain));
    if (!function) return;
    const Cfg& cfg = function->cfg;
    RC_ASSERT(index_of(cfg.entry) < cfg.blocks.size());
    for (const Edge& edge : cfg.edges) RC_ASSERT(index_of(edge.to.value_or(edge.from)) < cfg.blocks.size());
    for (const Block& block : cfg.blocks) {
      RC_ASSERT(block.first_edge + block.edge_count <= cfg.edges.size());
      RC_ASSERT(block.first_instruction + block.instruction_count <= cfg.instructions.size());
    }
  });
}

}  // namespace
}  // namespace cfgprof::test
