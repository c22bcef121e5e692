#include <rapidcheck.h>

#include <cstdlib>
#include <set>

#include "base/text.h"
#include "browser.h"
#include "output/dot/drawing.h"
#include "output/dot/graphviz.h"
#include "output/dot/pictures.h"
#include "output/shared/wording.h"
#include "output/text/listings.h"
#include "support/check.h"
#include "support/temp_dir.h"
#include "support/test_profile.h"

namespace cfgprof::test {
namespace {

using Catch::Contains;

FunctionProfile branch() {
  return test_profile({{"entry", "hot", 0.8766}, {"entry", "cold", 0.1234}}, {16384, 14362, 128});
}

/// Blocks with the given successors, as likely as they are hot. Unlike TestCfg, it is quick for thousands of blocks.
FunctionProfile wide_profile(const std::vector<std::vector<std::size_t>>& successors,
                             const std::vector<std::uint64_t>& counts) {
  FunctionProfile function;
  for (std::size_t i = 0; i < successors.size(); ++i) {
    function.cfg.blocks.push_back({.range = {ElfAddress{i}, ElfAddress{i + 1}},
                                   .first_edge = static_cast<std::uint32_t>(function.edges.size()),
                                   .edge_count = static_cast<std::uint32_t>(successors[i].size())});
    function.blocks.push_back({.count = Frequency(counts[i])});
    double total = 0;
    for (const std::size_t to : successors[i]) total += static_cast<double>(counts[to]) + 1;
    for (const std::size_t to : successors[i]) {
      const double probability = (static_cast<double>(counts[to]) + 1) / total;
      function.cfg.edges.push_back({.from = block_id(i), .to = block_id(to), .kind = EdgeKind::Indirect});
      function.edges.push_back(
          {.count = Frequency::from_double(probability * static_cast<double>(counts[i])), .probability = probability});
    }
  }
  return function;
}

/// Block 0 dispatches to every other, and each comes back.
FunctionProfile switch_profile(const std::vector<std::uint64_t>& counts) {
  std::vector<std::vector<std::size_t>> successors(counts.size(), {0});
  successors[0].clear();
  for (std::size_t i = 1; i < counts.size(); ++i) successors[0].push_back(i);
  return wide_profile(successors, counts);
}

Result<std::string> svg_of(const ProfileContext& context, const FunctionProfile& function) {
  return draw_svg(cfg_dot(context, function, {}));
}

std::size_t occurrences(const std::string& text, std::string_view part) {
  std::size_t count = 0;
  for (auto at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

std::string line_with(const std::string& text, std::string_view part) {
  const std::size_t start = text.find(part);
  REQUIRE(start != std::string::npos);
  return text.substr(start, text.find('\n', start) - start);
}

TEST_CASE("blocks have heat colours, and edges a label, a tooltip and a pen width") {
  const std::string dot = cfg_dot(test_context(), branch(), {});
  CHECK_THAT(line_with(dot, "B0 ["), Contains(R"(fillcolor="#b70d28", fontcolor="#ffffff")") && Contains("entry"));
  CHECK_THAT(line_with(dot, "B2 ["), Contains(R"(fillcolor="#dedcdb", fontcolor="#000000")") && Contains("returns"));
  CHECK_THAT(line_with(dot, "B0 -> B2 ["), Contains(R"(label="12.3%")") && Contains("penwidth=1.12") &&
                                               Contains("B0 -> B2&#10;Probability 12.34%") && !Contains("arrowtail"));
  CHECK_THAT(line_with(dot, "B0 -> B1 ["), Contains("penwidth=1.88") && Contains("arrowtail=dot"));
  CHECK_THAT(cfg_dot(test_context(), branch(), {.edge_labels = EdgeLabels::Weight}), Contains(R"(label="W:2021")"));
  CHECK_THAT(must(svg_of(test_context(), branch())),
             Contains("add eax, 11") && Contains("Probability 12.34%") && Contains("Counts are estimates"));
}

TEST_CASE("a picture shows doubt in its labels, and keeps the exact probability in the tooltip") {
  FunctionProfile function = branch();
  function.blocks[0].count_interval = CountInterval{Frequency(1), Frequency(51'000)};
  function.edges[1].interval = Interval{0.01, 0.4};
  const std::string dot = cfg_dot(test_context(), function, {});
  CHECK_THAT(line_with(dot, "B0 ["), Contains("×≤60k") && Contains("Count 1–60k"));
  CHECK_THAT(line_with(dot, "B0 -> B2 ["), Contains(R"(label="~12%")") && Contains("Probability 12.34%"));
}

TEST_CASE("a jump within the function names its block") {
  FunctionProfile function = branch();
  function.disassembly[3] = "bnd jne 0x1010 <+0x10>";
  CHECK_THAT(cfg_dot({}, function, {}), Contains(">bnd jne B1<"));
}

TEST_CASE("each origin of a probability has its own line style, apart from its colour") {
  std::set<std::string> lines;
  for (const Origin origin : {Origin::Measured, Origin::Blended, Origin::Inferred, Origin::Static}) {
    FunctionProfile function = branch();
    function.edges[1].origin = origin;
    const std::string edge = line_with(cfg_dot(test_context(), function, {}), "B0 -> B2 [");
    lines.insert(edge.substr(0, edge.find("color=")));
  }
  CHECK(lines.size() == 4);
}

TEST_CASE("tail calls, unknown targets and cold parts are marked") {
  FunctionProfile function = branch();
  function.cfg.edges[0] = {.target = ElfAddress{0x9000}, .kind = EdgeKind::Taken};
  function.edge_targets[0] = "helper";
  function.cfg.edges[1] = {.kind = EdgeKind::Indirect};
  function.cfg.blocks[1].end = BlockEnd::TailCall;
  function.cfg.blocks[2].in_cold_part = true;
  for (const std::string& view : {must(svg_of({}, function)), cfg_text({}, function, {})}) {
    CHECK_THAT(view,
               Contains("helper") && Contains("unknown target") && Contains("tail call") && Contains("cold part"));
  }
}

TEST_CASE("a 5,000-case switch shows its three hot cases and counts the rest") {
  std::vector<std::uint64_t> counts(5001, 1);
  counts[0] = 3'005'000;
  counts[7] = counts[2500] = counts[5000] = 1'000'000;
  FunctionProfile function = switch_profile(counts);
  for (BlockProfile& block : function.blocks) block.infrequent = block.count == Frequency(1);

  const std::string svg = must(svg_of(test_context(), function));
  CHECK_THAT(svg, Contains(R"(id="B7")") && Contains(R"(id="B2500")") && Contains(R"(id="B5000")") &&
                      Contains("4,997 blocks folded"));
  CHECK(occurrences(svg, R"(class="node")") == 5);
  CHECK_THAT(cfg_text(test_context(), function, {}),
             Contains("B2500:") && Contains("Folded: 4,997 blocks") && Contains("4,997 edges folded"));
}

TEST_CASE("flat, tiny and empty counts fold too, and give valid numbers") {
  const std::uint64_t count = GENERATE(std::uint64_t{0}, 1, 1000, Frequency::max().value());
  const FunctionProfile function = switch_profile(std::vector(5001, count));
  const std::string dot = cfg_dot(test_context(), function, {});
  const std::string text = cfg_text(test_context(), function, {});
  CHECK_THAT(must(draw_svg(dot)), Contains("4,941 blocks folded"));
  CHECK(occurrences(dot, count == 0 ? R"(fillcolor="#3d50c3")" : R"(fillcolor="#b70d28")") == 61);
  CHECK(occurrences(text, "\n") < 500);
  for (const char* invalid : {"nan", "inf%", "=inf"}) CHECK(occurrences(dot + text, invalid) == 0);
}

TEST_CASE("an interpreter whose every handler can jump to every other draws its hottest edges") {
  std::vector<std::size_t> handlers;
  std::vector<std::uint64_t> counts;
  for (std::size_t i = 0; i < 85; ++i) {
    handlers.push_back(i);
    counts.push_back(1'000'000 / (i + 1));
  }
  const FunctionProfile function = wide_profile(std::vector(handlers.size(), handlers), counts);
  const std::string dot = cfg_dot(test_context(), function, {});
  CHECK_THAT(dot, Contains("B1 -> B0 [") && Contains("edges not drawn"));
  CHECK(occurrences(must(draw_svg(dot)), R"(class="edge")") <= 4 * ViewOptions().max_blocks);
}

TEST_CASE("every block and edge is either drawn or counted, and the picture's size is bounded") {
  CHECK(rc::check([] {
    const auto size = *rc::gen::inRange<std::size_t>(1, 30);
    const auto room = *rc::gen::inRange<std::size_t>(1, 30);
    const auto targets = rc::gen::resize(
        4, rc::gen::container<std::vector<std::size_t>>(rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, size))));
    const FunctionProfile function =
        wide_profile(*rc::gen::container<std::vector<std::vector<std::size_t>>>(size, targets),
                     *rc::gen::container<std::vector<std::uint64_t>>(size, rc::gen::inRange<std::uint64_t>(0, 50)));
    const Drawing drawing = plan_drawing(function, room);

    std::size_t shown = 0;
    std::size_t shown_edges = 0;
    for (std::size_t i = 0; i < size; ++i) {
      RC_ASSERT(drawing.folding.shows(drawing.folding.owners[i]));
      if (!drawing.folding.shows(block_id(i))) continue;
      ++shown;
      shown_edges += function.cfg.blocks[i].edge_count;
    }
    std::size_t folded = 0;
    for (const auto& [owner, totals] : drawing.folds) folded += totals.blocks;
    std::size_t accounted_edges = 0;
    for (const auto& [block, undrawn] : drawing.undrawn) accounted_edges += undrawn.edges;
    for (const Arrow& arrow : drawing.arrows) accounted_edges += arrow.from.kind == Node::Kind::Block ? arrow.edges : 0;

    RC_ASSERT(drawing.folding.shows(function.cfg.entry));
    RC_ASSERT(shown == std::min(size, room));
    const std::vector<BlockId>& order = drawing.folding.reveal_order;
    RC_ASSERT(order.size() == size && std::set(order.begin(), order.end()).size() == size);
    for (std::size_t i = 0; i < size; ++i) RC_ASSERT(drawing.folding.shows(order[i]) == (i < shown));
    RC_ASSERT(shown + folded == size);
    RC_ASSERT(accounted_edges == shown_edges);
    RC_ASSERT(drawing.arrows.size() <= 5 * room);
  }));
}

/// Puts a folder in place of PATH for as long as it lives.
class OnlyPath {
 public:
  explicit OnlyPath(const std::string& folder) {
    if (const char* path = std::getenv("PATH")) saved_ = path;
    setenv("PATH", folder.c_str(), 1);
  }
  OnlyPath(const OnlyPath&) = delete;
  OnlyPath& operator=(const OnlyPath&) = delete;
  ~OnlyPath() { setenv("PATH", saved_.c_str(), 1); }

 private:
  std::string saved_;
};

TEST_CASE("a Graphviz that is missing, fails or is too slow gets one clear message") {
  CHECK_THAT(error_of(draw_svg("digraph {")), Contains("Graphviz failed") && Contains("syntax error"));
  const std::string large = cfg_dot({}, switch_profile(std::vector<std::uint64_t>(5001, 1)), {.max_blocks = 5001});
  CHECK_THAT(error_of(draw_svg(large, std::chrono::milliseconds(1))), Contains("--max-blocks"));

  const TempDir empty;
  const OnlyPath path(empty.path());
  CHECK_THAT(error_of(svg_of(test_context(), branch())), Contains("apt install graphviz"));
}

TEST_CASE("untrusted text stays text through Graphviz and a browser") {
  const std::vector<std::string> names = hostile_names();
  std::string all;
  for (const std::string& name : names) all += name;
  FunctionProfile function = branch();
  function.cfg.name = function.edge_targets[1] = all;
  function.cfg.edges[1].to.reset();
  std::ranges::copy(names, function.disassembly.begin());
  const ProfileContext context{.binary = {.path = all}};

  // The SVG goes to the browser's XML parser, which rejects any malformed markup.
  const std::string page = fmt::format("<head><meta charset=utf-8></head><body><textarea>{}</textarea>",
                                       markup_escaped(must(svg_of(context, function))));
  const std::string seen = ask_browser(page, R"(
    const svg = new DOMParser().parseFromString(document.querySelector("textarea").value, "image/svg+xml");
    if (svg.querySelector("parsererror")) throw new Error(svg.querySelector("parsererror").textContent);
    if (svg.querySelector("script")) throw new Error("a name became a script");
    const texts = Array.from(svg.querySelectorAll(".node text"), (each) => "\n" + each.textContent);
    return texts.join("").replaceAll("\u00a0", " ");)");

  for (const std::string& name : names) {
    INFO(excerpt(name, 56) << " in " << seen.substr(seen.find('\n')));
    CHECK(occurrences(seen, '\n' + excerpt(name, 56)) >= 1);
  }
}

}  // namespace
}  // namespace cfgprof::test
