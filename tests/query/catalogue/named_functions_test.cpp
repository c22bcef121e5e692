// What each reader makes of the kernel's and a JIT's functions.
#include <sys/stat.h>

#include <fstream>
#include <map>

#include "base/files/audience.h"
#include "model/evidence/stack_accumulator.h"
#include "output/shared/captions.h"
#include "query/diff/comparison.h"
#include "query/function/function_report.h"
#include "query/names/jit_name.h"
#include "query/pgo/coverage.h"
#include "query/stacks/call_tree.h"
#include "query/summary/ranking.h"
#include "query/summary/trend.h"
#include "query/summary/unnamed_code.h"
#include "storage/sqlite/sqlite_writer.h"
#include "support/captured_log.h"
#include "support/check.h"
#include "support/jit_function.h"
#include "support/temp_dir.h"

namespace cfgprof::test {
namespace {

using Catch::Contains;

constexpr double kSampleNanoseconds = 1e6;

void ignore_progress(std::string_view /*what*/, std::uint64_t /*done*/, std::uint64_t /*total*/) {}

/// A database of one batch, which a test fills before it reads it.
class NamedRecording {
 public:
  explicit NamedRecording(SourceKind source = SourceKind::Timer) {
    rows().source = {.kind = source, .event = "cpu-clock", .covers_kernel = true};
  }

  CodeLocation at(const Module& module, const std::optional<NamedFunction>& function, std::uint64_t distance = 0) {
    std::vector<Module>& modules = batch_.evidence.modules;
    const ModuleIndex index = module_index(std::ranges::find(modules, module) - modules.begin());
    if (index_of(index) == modules.size()) modules.push_back(module);
    if (!function) return {index, FileOffset{0}};
    std::vector<NamedFunction>& functions = batch_.evidence.functions[index];
    if (std::ranges::count(functions, *function) == 0) functions.push_back(*function);
    return {index, function->start + distance};
  }

  void sample(const Module& module, const std::optional<NamedFunction>& function, std::uint64_t samples) {
    const double weight = static_cast<double>(samples) * kSampleNanoseconds;
    rows().ticks.push_back({.at = at(module, function), .tally = {samples, samples, weight}});
  }

  void count_kernel_time(double samples) {
    rows().ticks.push_back({.at = at(kernel_module(), {}), .tally = {0, 0, samples * kSampleNanoseconds}});
  }

  /// Gives each tick so far a stack in which its own location is every frame.
  void add_stacks(std::size_t depth) {
    StackAccumulator stacks;
    for (const TickRow& tick : rows().ticks) {
      stacks.add(stacks.stack("service", false, std::vector(depth, tick.at)), tick.tally.count, tick.tally.weight);
    }
    rows().stacks = stacks.take();
    rows().source.has_stacks = true;
  }

  EvidenceGroup& rows() { return batch_.evidence.groups.front(); }

  Query query() {
    const std::string path = folder_ / "db";
    if (!std::exchange(is_written_, true))
      must(must(SqliteWriter::open(path)).add_batch({"run", "import", "here"}, 0, batch_));
    return {.database = path};
  }

  Catalogue open() { return must(Catalogue::open(query())); }

 private:
  TempDir folder_;
  Batch batch_{.window = {Timestamp(std::chrono::seconds(1000)), Timestamp(std::chrono::seconds(1001))},
               .evidence = {.groups = {{.labels = {{"command", "service"}}}}}};
  bool is_written_ = false;
};

NamedFunction parse_function(const std::string& tier, std::uint64_t ran_at) {
  return compiled("JS:" + tier + "parse /app/a.js:3:9", {switch_code(ran_at)});
}

FunctionReport report_on(const Catalogue& catalogue, const std::optional<std::string>& name) {
  return must(report_function(catalogue, must(find_function(catalogue, name, ignore_progress)), 0));
}

std::map<std::string, FunctionChange> changes_between(NamedRecording& before, NamedRecording& after) {
  Diff diff = must(
      compare({"before", before.query(), {}}, {"after", after.query(), {}}, DiffParts::WithoutFlame, ignore_progress));
  CHECK(diff.skipped.empty());
  std::map<std::string, FunctionChange> changes;
  for (FunctionChange& change : diff.functions) CHECK(changes.emplace(change.name, change).second);
  return changes;
}

TEST_CASE("kernel functions are ranked beside counted time, and readers start at a function with a graph") {
  NamedRecording recording;
  recording.sample(kernel_module(), name_only("schedule"), 50);
  recording.count_kernel_time(25);
  recording.sample(test_jit_module(), name_only("JS:~main /app/a.js:1:1"), 15);
  recording.sample(test_jit_module(), parse_function("*", 0x1000), 10);
  const Catalogue catalogue = recording.open();

  const ExplorerStart start = must(explorer_start(catalogue, std::nullopt, ignore_progress));
  const std::vector<HotFunction>& rows = start.ranking.functions;
  REQUIRE(rows.size() == 4);
  CHECK(std::tuple(rows[0].name, rows[0].binary.path, rows[0].has_graph) == std::tuple("schedule", "[kernel]", false));
  CHECK(std::pair(rows[1].name, rows[1].samples) == std::pair<std::string, std::uint64_t>("[kernel]", 0));
  CHECK(rows[0].share == Approx(0.5));
  CHECK(rows[1].share == Approx(0.25));
  CHECK(start.first.name == rows[3].name);
  CHECK(report_on(catalogue, std::nullopt).function.cfg.name == rows[3].name);

  const Trend trend = must(trend_of(catalogue, start.ranking, 4));
  for (std::size_t i = 0; i < rows.size(); ++i)
    CHECK(trend.functions[i].at(0) == Approx(rows[i].share * trend.total[0]));

  const auto why_not = [&](const std::string& name) {
    return error_of(report_function(catalogue, must(find_function(catalogue, name, ignore_progress)), 0));
  };
  CHECK_THAT(why_not("schedule"), Contains("functions of the kernel have no graphs"));
  CHECK_THAT(why_not("main"), Contains("jitdump"));
  CHECK_THAT(error_of(find_function(catalogue, "[kernel]", ignore_progress)), Contains("only a total of time"));
  CHECK_THAT(must(must(judge_coverage(catalogue, {}, std::nullopt)).warning),
             Contains("100% of it is code that a JIT compiled"));

  Query only_kernel = recording.query();
  only_kernel.binary = "[kernel]";
  const Catalogue kernel = must(Catalogue::open(only_kernel));
  CHECK(must(explorer_start(kernel, std::nullopt, ignore_progress)).ranking.functions.size() == 2);
  CHECK_THAT(error_of(find_function(kernel, std::nullopt, ignore_progress)), Contains("that has a graph"));
}

TEST_CASE("JIT code that only one side names is compared as a whole") {
  NamedRecording named;
  named.sample(test_jit_module(), name_only("fib"), 600);
  named.sample(test_jit_module(), name_only("sort"), 400);
  NamedRecording unnamed;
  unnamed.sample({.identity = identity_from_path("[anonymous]"), .path = "[anonymous]", .kind = ModuleKind::Anonymous},
                 {}, 1000);
  named.add_stacks(3);
  unnamed.add_stacks(2);
  const std::map<std::string, FunctionChange> changes = changes_between(named, unnamed);
  REQUIRE(changes.size() == 1);
  const TimeChange& time = changes.at("[anonymous code]").time;
  CHECK(time.before == Approx(time.after));
  CHECK(!time.significant);

  const Diff diff = must(
      compare({"before", named.query(), {}}, {"after", unnamed.query(), {}}, DiffParts::NeedsFlame, ignore_progress));
  REQUIRE(diff.flame->frames.size() == 2);
  CHECK(diff.flame->function_of(diff.flame->frames[1]).name == "[anonymous code]");
  CHECK(!diff.flame->frames[1].change->total.significant);
  CHECK_THAT(diff.notes.at(0), Contains("JIT code is compared as a whole"));
}

TEST_CASE("counted time is said to have no callers") {
  NamedRecording recording;
  recording.sample(test_jit_module(), name_only("main"), 70);
  recording.count_kernel_time(30);
  recording.add_stacks(1);
  Query query = recording.query();
  for (const auto& binary : {std::optional<std::string>(), std::optional(test_jit_module().path)}) {
    query.binary = binary;
    const CallTree tree = must(load_call_tree(must(Catalogue::open(query)), ignore_progress));
    REQUIRE(tree.notes.size() == 1);
    CHECK_THAT(tree.notes[0], Contains("30.0% of the time, in [kernel], was counted") && Contains("as root"));
  }
}

TEST_CASE("a name gives the hottest compilation of a JIT's function, and never a namesake without a graph") {
  NamedRecording recording;
  const NamedFunction hottest = parse_function("*", 0x2000);
  const NamedFunction baseline = parse_function("^", 0x3000);
  recording.sample(kernel_module(), name_only("parse"), 100);
  recording.sample(test_jit_module(), parse_function("*", 0x1000), 10);
  recording.sample(test_jit_module(), hottest, 30);
  recording.sample(test_jit_module(), baseline, 20);
  recording.sample(test_jit_module(), compiled("JS:*run /app/a.js:7:1", {switch_code()}), 5);
  recording.sample(test_jit_module(), compiled("JS:*run /app/b.js:7:1", {switch_code()}), 5);
  const Catalogue catalogue = recording.open();
  const auto start_of = [&](const std::string& name) { return raw(report_on(catalogue, name).function.cfg.address); };
  const std::string address = fmt::format("[jit] node+{:#x}", raw(baseline.start));

  std::optional<CapturedLog> log(std::in_place);
  CHECK(start_of("parse") == raw(hottest.start));
  CHECK_THAT(log->text(), Contains("compiled more than once") && Contains(address));
  log.reset();
  CHECK(start_of("JS:^parse") == raw(baseline.start));
  CHECK(start_of(address) == raw(baseline.start));
  CHECK_THAT(error_of(find_function(catalogue, "run", ignore_progress)), Contains("names 2 functions"));
}

TEST_CASE("a JIT's compilations that share a name are one row and one frame, which lead to the hottest graph") {
  NamedRecording recording;
  const NamedFunction hottest = parse_function("*", 0x2000);
  recording.sample(test_jit_module(), name_only("JS:*other /app/a.js:7:1"), 35);
  recording.sample(test_jit_module(), parse_function("*", 0x1000), 15);
  recording.sample(test_jit_module(), hottest, 20);
  recording.sample(test_jit_module(), name_only(hottest.name), 30);
  recording.add_stacks(2);
  const Catalogue catalogue = recording.open();

  const Ranking ranking = must(rank_functions(catalogue, 0, ignore_progress, Inclusion::Ordered));
  REQUIRE(ranking.functions.size() == 2);
  const HotFunction& row = ranking.functions[0];
  CHECK(raw(must(row.address)) == raw(hottest.start));
  CHECK(row.samples == 65);
  CHECK(must(row.inclusive_share) == Approx(0.65));
  const Trend trend = must(trend_of(catalogue, ranking, 1));
  CHECK(trend.functions[0].at(0) == Approx(0.65 * trend.total[0]));

  const CallTree tree = must(load_call_tree(catalogue, ignore_progress));
  REQUIRE(tree.nodes.size() == 4);
  CHECK(tree.nodes[2].total == Approx(0.65 * tree.total));
  CHECK(tree.functions[tree.nodes[2].function].address == row.address);
}

TEST_CASE("the tier and the place may be left out of a JIT's name") {
  for (const auto& [name, typed] : std::vector<std::pair<std::string, std::string>>{
           {"JS:*parse /my app/a.js:3:9", "parse"},
           {"LazyCompile:~get size node:internal/x:3", "get size"},
           {"JS:*'parse file:///a.mjs:3:9", "parse"},
           {"JS:^Reader.parse /a.js:3:9", "parse"},
           {"py::Reader.parse:/app/a.py", "parse"},
           {"long org.app.Reader.parse(int, java.lang.String)", "Reader.parse"},
           {"void [App] App.Reader::Parse(int32)[OptimizedTier1]", "Parse"}}) {
    CAPTURE(name);
    CHECK(match_jit_name(name, typed) == NameMatch::Shortened);
    CHECK(match_jit_name(name, name) == NameMatch::Exact);
  }
  CHECK(split_jit_name("void A::F()[QuickJitted]") == split_jit_name("void A::F()[OptimizedTier1]"));
  CHECK(split_jit_name("JS:") == JitName{});
}

TEST_CASE("traces give a JIT's graph its odds, and the targets of its direct calls") {
  NamedRecording recording(SourceKind::Lookahead);
  const Module jit = test_jit_module();
  const NamedFunction parse = parse_function("*", 0x1000);
  const NamedFunction callee = compiled("JS:*callee /app/a.js:9:1", {{0xc3}});
  recording.sample(jit, parse, 100);
  const auto at = [&](std::uint64_t distance) { return recording.at(jit, parse, distance); };
  const auto ran = [&](std::uint64_t first, std::uint64_t last, std::optional<CodeLocation> to, std::uint64_t times) {
    const Tally tally{times, times, static_cast<double>(times) * 1000};
    recording.rows().ranges.push_back({at(0).module, at(first).offset, at(last).offset, tally});
    if (to) recording.rows().branches.push_back({at(last), *to, tally});
  };
  ran(0x00, 0x0f, at(0x2d), 3000);
  ran(0x2d, 0x2d, std::nullopt, 3000);
  ran(0x00, 0x18, at(0x22), 1000);
  ran(0x22, 0x22, recording.at(jit, callee), 1000);
  ran(0x27, 0x27, std::nullopt, 1000);

  const FunctionReport report = report_on(recording.open(), "parse");
  const FunctionProfile& function = report.function;
  const Cfg& cfg = function.cfg;
  CHECK(cfg.patches.empty());
  const EdgeProfile& taken = function.edges[cfg.block(must(cfg.block_at(cfg.address + 0x0f))).first_edge];
  CHECK(taken.observed == 3000);
  CHECK(taken.probability == Approx(0.75).margin(0.02));
  CHECK_THAT(function.disassembly, Catch::VectorContains("call outside <" + callee.name + ">"));
  CHECK_THAT(function.disassembly, Catch::VectorContains(std::string("jne outside")));
  for (const CallProfile& call : function.calls) {
    const std::uint64_t offset = cfg.shown(call.at);
    CHECK(call.is_indirect == (offset >= 0x2e));
    CHECK(call.targets.size() == (offset == 0x22 ? 1 : 0));
  }
}

TEST_CASE("a JIT's source is quoted only if anyone may read it, or --source-dir holds it") {
  const TempDir folder;
  const std::string path = folder / "a.js";
  std::ofstream(path) << "first\nsecond\n";
  NamedRecording recording;
  recording.sample(test_jit_module(), compiled("f", {switch_code(), {path}, {{.offset = 0x0a, .line = 2}}}), 10);
  const auto text_of_line = [&](const Query& query) {
    const FunctionReport report = report_on(must(Catalogue::open(query)), "f");
    CHECK(report.function.source.innermost(1) == nullptr);
    CHECK(place_text(report.function.source, *report.function.source.innermost(2)) == "a.js:2");
    return report.function.lines.back().text;
  };
  REQUIRE(::chmod(path.c_str(), 0644) == 0);
  REQUIRE(::chmod((folder / "").c_str(), 0700) == 0);
  CHECK(text_of_line(recording.query()) == std::nullopt);
  Query with_folder = recording.query();
  with_folder.debug.source_directories = {folder / ""};
  CHECK(text_of_line(with_folder) == "second");
  REQUIRE(::chmod((folder / "").c_str(), 0755) == 0);
  if (audience_of_path(path) == Audience::everybody()) CHECK(text_of_line(recording.query()) == "second");
}

TEST_CASE("a diff matches kernel and JIT functions by name") {
  NamedRecording before;
  NamedRecording after;
  for (NamedRecording* side : {&before, &after}) {
    for (const char* name : {"schedule", "read", "write"}) side->sample(kernel_module(), name_only(name), 2000);
  }
  after.sample(kernel_module(), name_only("futex_wait"), 500);
  before.sample(test_jit_module(), parse_function("*", 0x1000), 1000);
  after.sample(test_jit_module(), parse_function("*", 0x2000), 400);
  after.sample(test_jit_module(), parse_function("*", 0x3000), 600);

  const std::map<std::string, FunctionChange> changes = changes_between(before, after);
  CHECK(changes.size() == 5);
  for (const auto& [name, change] : changes) {
    CAPTURE(name);
    CHECK(change.matched);
    CHECK(change.time.significant == (name == "futex_wait"));
  }
  const FunctionChange& parse = changes.at(parse_function("*", 0).name);
  CHECK(must(parse.after).samples == 1000);
  CHECK(must(parse.graph).unmatched_after == 0);
}

TEST_CASE("a diff takes the kernel as a whole if one side only counted its time") {
  NamedRecording before;
  NamedRecording after;
  for (NamedRecording* side : {&before, &after}) side->sample(test_jit_module(), name_only("f"), 1000);
  before.count_kernel_time(2000);
  after.sample(kernel_module(), name_only("schedule"), 1200);
  after.sample(kernel_module(), name_only("read"), 800);
  const std::map<std::string, FunctionChange> changes = changes_between(before, after);
  CHECK(changes.size() == 2);
  CHECK(!changes.at("[kernel]").time.significant);
  CHECK(must(changes.at("[kernel]").after).samples == 2000);
}

TEST_CASE("much unnamed code brings the switch of the runtime that ran it") {
  const auto notes_on = [](const std::string& command, const std::string& file, std::uint64_t unnamed) {
    NamedRecording recording;
    recording.rows().labels["command"] = command;
    recording.sample({identity_from_path("[anonymous]"), "[anonymous]", "", ModuleKind::Anonymous}, {}, unnamed);
    recording.sample({identity_from_path(file), file, ""}, {}, 100);
    return unnamed_code_notes(recording.open());
  };
  CHECK(notes_on("node", "/bin/node", 2).empty());
  for (const auto& [command, file, advice] :
       std::vector<std::array<std::string, 3>>{{"node", "/lib/libc.so.6", "--perf-prof"},
                                               {"shop", "/lib/libnode.so.108", "--perf-prof"},
                                               {"shop", "/jdk/lib/server/libjvm.so", "-XX:+PreserveFramePointer"},
                                               {"python3.12", "/jdk/lib/server/libjvm.so", "Compiler.perfmap"},
                                               {"shop", "/dotnet/libcoreclr.so", "DOTNET_PerfMapEnabled"},
                                               {"python3.12", "/lib/libc.so.6", "-X perf"},
                                               {"nginx", "/lib/libluajit-5.1.so.2", "LUAJIT_USE_PERFTOOLS"},
                                               {"node_exporter", "/bin/node_exporter", "/tmp/perf-PID.map"}}) {
    CHECK_THAT(notes_on(command, file, 50).at(0), Contains(" of " + command) && Contains(advice));
  }
}

}  // namespace
}  // namespace cfgprof::test
