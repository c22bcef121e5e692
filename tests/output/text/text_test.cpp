#include "base/text.h"

#include <sstream>

#include "output/text/listings.h"
#include "output/text/tables.h"
#include "support/check.h"
#include "support/test_profile.h"

namespace cfgprof::test {
namespace {

using Catch::Contains;

std::vector<std::string> lines_of(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

FunctionProfile counting_loop() {
  FunctionProfile function =
      test_profile({{"entry", "body"}, {"body", "body", 0.75}, {"body", "exit", 0.25}}, {4096, 16384, 4096});
  function.loops = {.loops = {{.header = block_id(1)}}, .innermost = {std::nullopt, LoopId{0}, std::nullopt}};
  function.samples = 40;
  function.blocks[0].samples = 10;
  function.blocks[1].samples = 30;
  function.edges[1].interval = Interval{0.7, 0.8};
  function.edges[1].misprediction_rate = 0.02;
  function.edges[1].observed = 731;
  function.edges[2].origin = Origin::Inferred;
  return function;
}

TEST_CASE("a block with much of the time is shown, however seldom it runs") {
  FunctionProfile function = counting_loop();
  function.blocks[2] = {.count = Frequency(1), .samples = 900, .infrequent = true};
  CHECK_THAT(cfg_text(test_context(), function, {.max_blocks = 2}), Contains("B2: returns") && Contains("folded (B1)"));
}

TEST_CASE("the text view lists blocks, loops and each edge's evidence") {
  CHECK(cfg_text(test_context(), counting_loop(), {}) == R"(test
At 0x1000 in /usr/bin/demo, build ab12
40 timer samples, 50.0% of the profile
Recorded from 1970-01-02T00:00:00Z to 1970-01-02T00:01:00Z
Counts are estimates of executions, made from samples
3 blocks (0% infrequent), 3 edges, 1 loop
Most time: B1 75.0%, B0 25.0%

  Time Count Heat
 25.0% 4.10k  85    B0: entry
                      1000  add eax, 0
                      1004  add eax, 1
                      1008  add eax, 2
                      100c  add eax, 3
                      →   100%  fallthrough B1      measured
 75.0% 16.4k  99  ┌ B1: loop 1 header
                  │   1010  add eax, 4
                  │   1014  add eax, 5
                  │   1018  add eax, 6
                  │   101c  add eax, 7
                  │   ↑  75.0%  taken B1            measured 70.0–80.0%, 2.0% mispredicted, seen 731×
                  │   →   ~25%  fallthrough B2      inferred
       4.10k  85    B2: returns
                      1020  add eax, 8
                      1024  add eax, 9
                      1028  add eax, 10
                      102c  add eax, 11
)");
}

TEST_CASE("doubtful counts and probabilities are shown as such, in a column that fits them") {
  FunctionProfile function = counting_loop();
  function.entries_interval = function.blocks[0].count_interval = CountInterval{Frequency(1), Frequency(12'000)};
  function.blocks[1].count_interval = CountInterval{Frequency(5500), Frequency(41'000)};
  function.edges[1] = {.count = Frequency(16'000),
                       .count_interval = CountInterval{Frequency(3000), Frequency(41'000)},
                       .probability = 0.98,
                       .interval = Interval{0.55, 1},
                       .observed = 3,
                       .origin = Origin::Blended};
  CHECK_THAT(cfg_text(test_context(), function, {}),
             Contains("ranges and bounds are 90% intervals\nEntered ≤20k times\n") &&
                 Contains("\n  Time    Count Heat\n 25.0%     ≤20k  85    B0") &&
                 Contains("\n 75.0% 5.5k–41k  99  ┌ B1") && Contains("\n          4.10k  85    B2") &&
                 Contains(">55%  taken B1            blended 55–100%, seen 3×"));
  CHECK_THAT(cfg_text(test_context(), function, {.edge_labels = EdgeLabels::Weight}), Contains("W:3k–50k"));
}

TEST_CASE("a call graph marks plain guesses, and lines its names up after the widest count") {
  const CallGraph graph{.sources = {SourceKind::Timer},
                        .counts = CountKind::Estimated,
                        .nodes = {{.function = {.name = "work"},
                                   .calls = {Frequency(300), CountInterval{Frequency(120), Frequency(1100)}}},
                                  {.function = {.name = "main"}}},
                        .arcs = {{.caller = 1, .callee = 0, .count = Frequency(290)}},
                        .focus = 0};
  CHECK_THAT(call_graph_text(graph, {}), Catch::EndsWith(R"(
  Time Heat    Calls
    0%   0  120–1.1k  work
                ~290    ← main
)"));
}

TEST_CASE("the text view obeys its options") {
  const FunctionProfile function = counting_loop();
  CHECK_THAT(cfg_text(test_context(), function, {.colour = true}), Contains("48;2;183;13;40m 99 "));
  CHECK_THAT(cfg_text(test_context(), function, {.edge_labels = EdgeLabels::Weight}), Contains("W:12288"));
  CHECK_THAT(cfg_text({}, function, {}), Contains("Counts are static estimates"));
  for (const std::string& line : lines_of(cfg_text(test_context(), function, {.columns = 70}))) {
    CHECK(width_of(line) <= 70);
  }
}

TEST_CASE("a very long block keeps its two ends") {
  FunctionProfile function = counting_loop();
  function.cfg.blocks[2].instruction_count = 1000;
  function.cfg.instructions.resize(1008);
  function.disassembly.resize(1008, "nop");
  function.disassembly.back() = "ret";
  const std::string text = cfg_text(test_context(), function, {});
  CHECK_THAT(text, Contains("add eax, 8") && Contains("… 937 more instructions") && Catch::EndsWith("ret\n"));
}

TEST_CASE("a cold part is explained, also when it is folded") {
  FunctionProfile function = counting_loop();
  CHECK_THAT(cfg_text(test_context(), function, {}), !Contains("old part"));
  function.cfg.blocks[2].in_cold_part = true;
  CHECK_THAT(cfg_text(test_context(), function, {.max_blocks = 2}),
             Contains("Cold part: 1 block that the compiler") && Contains("1 block folded (B2), 1 in the cold part") &&
                 Contains("a larger --max-blocks"));
}

TEST_CASE("tables line up, and tell apart functions of one name") {
  const Module module = test_context().binary;
  Ranking ranking{
      .functions = {{.name = "work", .address = ElfAddress{0x40}, .binary = module, .samples = 1500, .share = 0.75},
                    {.name = "work", .address = ElfAddress{0x80}, .binary = module, .samples = 500, .share = 0.25}},
      .sources = {SourceKind::Timer},
      .samples = 2000,
      .measure = {.kernel_share = 0.12},
      .totals = {.amount = 2e9, .samples = 2000, .commands = {"demo"}}};
  CHECK(top_text(ranking, {}) == R"(2.00 s of CPU time in demo; 12% in the kernel
2,000 timer samples

CPU time  Cumulative  Samples  Binary  Function
     75%         75%    1,500  demo    work at 0x40
     25%        100%      500  demo    work at 0x80
)");
  CHECK_THAT(top_text(ranking, {.columns = 43}), Catch::EndsWith("demo    wor…\n"));
  ranking.totals.samples = 100'000;
  CHECK_THAT(top_text(ranking, {}), Contains("75.0%") && !Contains("few samples"));
  ranking.totals.samples = 60;
  CHECK_THAT(top_text(ranking, {}), Contains("a share can be off by 10 points"));

  FunctionProfile function = counting_loop();
  function.blocks[2].infrequent = true;
  CHECK(estimate_text(module, std::vector{summary_of(function)}) == R"(Static estimates for /usr/bin/demo
1 function, 3 blocks (33.3% infrequent), 1 loop

Address  Blocks  Loops  Infrequent  Function
 0x1000       3      1       33.3%  test
)");
}

TEST_CASE("status says why a source is unavailable, what was dropped and what it cost") {
  const CollectionTotals totals{.kept = 90,
                                .dropped = {{"lost", 10}},
                                .profiled_cpu = std::chrono::seconds(2),
                                .added_cpu = std::chrono::milliseconds(10)};
  const Status status{.sources = {{.kind = SourceKind::Hardware, .reason = "no PMU"}},
                      .database = DatabaseSummary{.totals = totals, .last_run = RunSummary{}}};
  CHECK_THAT(status_text(status), Contains("unavailable: no PMU") && Contains("90 kept, 10 dropped") &&
                                      Contains("10 lost") && Contains("0.50%") && Contains("start-up included") &&
                                      Contains("still running"));
  CHECK_THAT(status_text({}), Contains("Database: none"));
}

TEST_CASE("status shows a run as running, not as killed, while its daemon is sampling") {
  Status status{.database = DatabaseSummary{.last_run = RunSummary{.program = "cfgprofd"}}};
  CHECK_THAT(status_text(status), Contains("or killed"));
  status.daemon = DaemonSummary{};
  CHECK_THAT(status_text(status), Contains("(running)") && !Contains("or killed"));
}

TEST_CASE("untrusted text cannot send a terminal control codes or add a line") {
  const auto all_views = [](const std::string& name) {
    FunctionProfile function = counting_loop();
    function.cfg.name = function.disassembly[0] = function.edge_targets[2] = name;
    function.cfg.edges[2].to.reset();
    const Module module{.path = name, .build_id = name};
    const RunSummary run{.program = name, .host = name, .totals = {.dropped = {{name, 1}}}};
    return cfg_text({.binary = module}, function, {}) +
           top_text({.functions = {{.name = name, .binary = module}}}, {}) +
           builds_text(std::vector<BuildSummary>{{.module = module}}, {}) +
           labels_text(std::vector<LabelSummary>{{.key = name, .value = name}}) +
           estimate_text(module, std::vector{summary_of(function)}) +
           status_text({.sources = {{.reason = name}}, .database = DatabaseSummary{.path = name, .last_run = run}});
  };
  for (const std::string& name : hostile_names()) {
    const std::vector<std::string> lines = lines_of(all_views(name));
    CHECK(lines.size() == lines_of(all_views("plain")).size());
    CHECK(lines[0] == printable(name));
    CHECK(std::ranges::all_of(lines, [](const std::string& line) { return printable(line) == line; }));
  }
}

}  // namespace
}  // namespace cfgprof::test
