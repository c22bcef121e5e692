#include "query/pgo/probe_profile.h"

#include "graph/loops.h"
#include "output/formats/file_formats.h"
#include "support/check.h"
#include "support/test_profile.h"

namespace cfgprof::test {
namespace {

/// A function `f` whose loop is entered 10 times and goes round 4 times each.
class ProbedLoop {
 public:
  ProbedLoop() { function_.loops = find_loops(Digraph::of(graph_.cfg())).forest; }

  /// In the order of their addresses.
  void put(std::string_view block, std::initializer_list<std::uint32_t> numbers, std::uint32_t scope = 0) {
    for (const std::uint32_t number : numbers) {
      table_.probes.push_back({graph_.cfg().block(graph_.id(block)).range.start, scope, number});
    }
  }

  std::uint32_t add_scope(std::string name, std::uint64_t checksum, std::optional<std::uint32_t> parent = {}) {
    table_.functions.push_back({std::move(name), checksum});
    table_.scopes.push_back({static_cast<std::uint32_t>(table_.functions.size() - 1), parent, 9});
    return static_cast<std::uint32_t>(table_.scopes.size() - 1);
  }

  [[nodiscard]] SampleProfile profile() const {
    const SymbolTable symbols{{{"f", {graph_.cfg().address, graph_.cfg().blocks.back().range.end}}}};
    ProbeProfile probes({}, symbols, table_);
    REQUIRE(probes.add(function_));
    SampleProfile profile;
    probes.add_to(profile);
    return profile;
  }

  [[nodiscard]] double count_of(std::uint32_t number) const { return profile().at("f").places.at({number}).count; }

 private:
  TestCfg graph_{{"entry", "body"}, {"body", "latch"}, {"latch", "body", 0.75}, {"latch", "end", 0.25}};
  FunctionProfile function_ = test_profile(graph_, {10, 40, 40, 10});
  ProbeTable table_{.functions = {{"f", 7}}, .scopes = {{}}};
};

TEST_CASE_METHOD(ProbedLoop, "a loop's test runs once more than its body, wherever its probes have gone") {
  enum : std::uint8_t { kEntry = 1, kTest, kBody, kStep };
  SECTION("its first copy is there") { put("entry", {kEntry, kTest}); }
  SECTION("its first copy is lost") { put("entry", {kEntry}); }
  put("body", {kBody});
  put("latch", {kStep, kTest});
  CHECK(count_of(kTest) == 50);
  CHECK(count_of(kBody) == 40);
  CHECK(count_of(kStep) == 40);
}

TEST_CASE_METHOD(ProbedLoop, "nothing is added to a loop that keeps its order, or to a callee within it") {
  const std::uint32_t callee = add_scope("g", 8, 0);
  put("entry", {1});
  put("body", {2});
  put("body", {2}, callee);
  put("latch", {1}, callee);
  put("latch", {3});
  CHECK(llvm_profile(profile()) ==
        "f:170:10\n 1: 10\n 2: 40\n 3: 40\n 9: g:80\n  1: 40\n  2: 40\n  !CFGChecksum: 8\n !CFGChecksum: 7\n");
}

TEST_CASE_METHOD(ProbedLoop, "an inlined intrinsic is no function, but one that the linker folded is") {
  const std::uint32_t intrinsic = add_scope("_mm_add_epi32", 0xffffffff);
  const std::uint32_t twin = add_scope("twin", 7);
  put("entry", {1}, intrinsic);
  put("entry", {1});
  put("entry", {1}, twin);
  put("body", {1}, add_scope("later", 8));
  const SampleProfile written = profile();
  CHECK(written.size() == 2);
  CHECK(written.at("f").entries == 10);
  CHECK(written.at("twin").entries == 10);
}

}  // namespace
}  // namespace cfgprof::test
