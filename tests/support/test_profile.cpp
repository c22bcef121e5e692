#include "support/test_profile.h"

#include <fmt/core.h>

namespace cfgprof::test {

FunctionProfile test_profile(const TestCfg& graph, const std::vector<std::uint64_t>& counts) {
  FunctionProfile function{.cfg = graph.cfg(), .share = 0.5};
  function.loops.innermost.resize(counts.size());
  for (const std::uint64_t count : counts) function.blocks.push_back({.count = Frequency(count)});
  for (std::size_t i = 0; i < function.cfg.edges.size(); ++i) {
    const Probability probability = graph.probabilities()[i];
    function.edges.push_back({.count = function.blocks.at(index_of(function.cfg.edges[i].from)).count * probability,
                              .probability = static_cast<double>(probability.numerator()) / probability.denominator(),
                              .static_probability = 0.5,
                              .origin = Origin::Measured});
  }
  function.entries = function.blocks.at(index_of(function.cfg.entry)).count;
  for (std::size_t i = 0; i < function.edges.size(); ++i) {
    if (function.cfg.edges[i].to == function.cfg.entry) function.entries = function.entries - function.edges[i].count;
  }
  for (std::size_t i = 0; i < function.cfg.instructions.size(); ++i) {
    function.disassembly.push_back(fmt::format("add eax, {}", i));
  }
  function.edge_targets.resize(function.edges.size());
  return function;
}

ProfileContext test_context() {
  return {.binary = {.identity = "build-id:ab12", .path = "/usr/bin/demo", .build_id = "ab12"},
          .sources = {SourceKind::Timer},
          .counts = CountKind::Estimated,
          .window = TimeRange{Timestamp(std::chrono::seconds(86400)), Timestamp(std::chrono::seconds(86460))}};
}

std::vector<std::string> hostile_names() {
  using namespace std::string_literals;
  return {R"(a"]; b -> c ["'d)",
          R"(\N \G \E \l \n \\ \)",
          "</script><script>document.title='ran'</script>",
          "<b>vector<int>&amp;&lt;&nbsp;&x;&#0;]]><!--",
          "{name} {0} {} %s",
          "\x1b[31m\x1b]0;title\a\r\n\0\x7f\xc2\x9b"s,
          "\xff\xc0\xaf\xed\xa0\x80\xef\xbf\xbf\xe2\x82",
          "größe_関数",
          std::string(100'000, '<')};
}

}  // namespace cfgprof::test
