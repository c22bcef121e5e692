// Which events and which runs of a database a catalogue selects.
#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "output/shared/wording.h"
#include "query/catalogue/catalogue.h"
#include "query/catalogue/event_name.h"
#include "query/catalogue/replaced_runs.h"
#include "query/stacks/time_profile.h"
#include "query/summary/overview.h"
#include "query/summary/ranking.h"
#include "query/summary/trend.h"
#include "storage/sqlite/sqlite_writer.h"
#include "support/check.h"
#include "support/properties.h"
#include "support/temp_dir.h"

namespace cfgprof::test {
namespace {

using Catch::Contains;
using Amounts = std::map<std::string, double>;

Source clock_source(bool covers_kernel = true) { return {.event = "cpu-clock", .covers_kernel = covers_kernel}; }

Source counter(const std::string& event, PeriodUnit unit, bool covers_kernel = true) {
  return {.kind = SourceKind::Counter, .event = event, .unit = unit, .covers_kernel = covers_kernel};
}

Module built(const std::string& path, const std::string& id) { return {identity_from_build_id(id), path, id}; }

struct Spent {
  Module module;
  double weight = 0;
  Source source = clock_source();
  std::uint64_t samples = 1;
};

struct TestRun {
  std::vector<Spent> spent;
  std::string program = "record";
  std::string command = "app";
  std::string host = "here";
  int seconds = 5;  // the next starts after 10
};

/// A database to which a test adds runs.
class Runs {
 public:
  void add(const TestRun& run) {
    const Timestamp start = Timestamp(std::chrono::seconds(1000 + (10 * count_)));
    Batch batch{.window = {start, start + std::chrono::seconds(run.seconds)}};
    for (const Spent& each : run.spent) {
      const TickRow tick{.at = {module_index(batch.evidence.modules.size()), FileOffset{0}},
                         .tally = {each.samples, each.samples, each.weight}};
      batch.evidence.modules.push_back(each.module);
      batch.evidence.groups.push_back({.source = each.source,
                                       .labels = {{"command", run.command}, {"run", std::to_string(count_)}},
                                       .ticks = {tick}});
    }
    must(store_.add_batch({std::to_string(count_++), run.program, run.host}, 0, batch));
  }

  [[nodiscard]] Result<Catalogue> open(Query query = {}) const {
    query.database = folder_ / "db";
    return Catalogue::open(std::move(query));
  }

  /// The amount of each selected build, by build-id or else by path.
  [[nodiscard]] Amounts selected(const Query& query = {}) const {
    const Catalogue catalogue = must(open(query));
    Amounts amounts;
    for (const StoredBuild& build : catalogue.sampled_builds()) {
      const Module& module = build.summary.module;
      amounts[module.build_id.empty() ? module.path : module.build_id] = catalogue.amount_of(build);
    }
    return amounts;
  }

 protected:
  Module old_app = built("/w/app", "aaa1");
  Module new_app = built("/w/app", "aaa2");
  Module libc = built("/lib/libc.so.6", "ccc1");
  Module tool = built("/w/tool", "bbb1");

 private:
  TempDir folder_;
  SqliteWriter store_ = must(SqliteWriter::open(folder_ / "db"));
  int count_ = 0;
};

TEST_CASE("an event's name is split into its PMU, base name and modifiers") {
  for (const auto& [name, pmu, base, modifiers] : std::vector<std::array<std::string, 4>>{
           {"Page-Faults:U", "", "page-faults", "u"},
           {"faults", "", "page-faults", ""},
           {"page-faults/period=1/u", "", "page-faults", "u"},
           {"cpu-cycles:upp", "", "cycles", "ppu"},
           {"cpu_atom/cycles/P", "cpu_atom", "cycles", "p"},
           {"cpu/event=0xc4,umask=0x20,period=97/", "cpu", "event=0xc4,umask=0x20", ""},
           {"ibs_op/cnt_ctl=1/", "", "ibs_op/cnt_ctl=1/", ""},
           {"sched:sched_switch", "", "sched:sched_switch", ""}}) {
    const EventName parts = EventName::parse(name);
    CAPTURE(name);
    CHECK(parts.pmu == pmu);
    CHECK(parts.base == base);
    CHECK(parts.modifiers == modifiers);
    CHECK(EventName::parse(parts.base).base == base);
  }
}

TEST_CASE_METHOD(Runs, "time adds up across runs, and other events are never added to it") {
  const Source faults = counter("page-faults:u", PeriodUnit::OtherEvents);
  add({{{old_app, 100}, {tool, 5000, faults}}, "import"});
  add({{{old_app, 1000, counter("cycles", PeriodUnit::Cycles)}}, "import"});
  add({{{old_app, 7, counter("cache-misses", PeriodUnit::OtherEvents)}}, "cfgprofd"});
  CHECK(selected() == Amounts{{"aaa1", 400}});
  CHECK(must(open()).measure().name() == "cpu-time");
  CHECK_THAT(must(open()).notes().at(0), Contains("cache-misses, page-faults") && Contains("--event"));

  for (const char* typed : {"page-faults", "PAGE-FAULTS:U", "faults:ppp"}) {
    CHECK(selected({.event = typed}) == Amounts{{"bbb1", 5000}});
  }
  CHECK(caption_of(must(open({.event = "faults"})).measure()) == "Shares are of page-faults, not of time");
  CHECK(selected({.event = "cycles"}) == Amounts{{"aaa1", 300}});
  CHECK_THAT(error_of(open({.event = "misses"})), Contains("cache-misses, cpu-clock, cycles, page-faults"));
  // If no selected event stands for time, the one that is there is used without --event.
  CHECK(must(open({.binary = "tool"})).measure().event == "page-faults");
  CHECK(must(open({.selection = {.labels = {{"run", "2"}}}})).measure().event == "cache-misses");
}

TEST_CASE_METHOD(Runs, "two weightings of a source add up, and the source is named once") {
  const Source older{.kind = SourceKind::Lookahead, .event = "cpu-clock"};
  Source newer = older;
  newer.weighting = 2;
  add({{{tool, 100, older, 3}, {tool, 200, newer, 4}}, "import"});
  add({{{tool, 400, newer, 5}}, "cfgprofd"});
  CHECK(selected() == Amounts{{"bbb1", 700}});
  const Catalogue catalogue = must(open());
  CHECK(catalogue.notes().empty());
  CHECK(sources_of(catalogue.sampled_builds()) == std::vector{SourceKind::Lookahead});
  CHECK(catalogue.sampled_builds()[0].summary.samples == 12);
}

TEST_CASE_METHOD(Runs, "one recording's time counts once") {
  const auto cycles = [](const char* name, bool covers_kernel = true) {
    return counter(name, PeriodUnit::Cycles, covers_kernel);
  };
  SECTION("by its clock rather than its cycles, which still count in other runs") {
    add({{{tool, 100}, {tool, 1000, cycles("cycles")}}, "import"});
    add({{{libc, 1000, cycles("cycles")}}, "import"});
    CHECK(selected() == Amounts{{"bbb1", 100}, {"ccc1", 300}});
    CHECK(selected({.event = "cycles"}) == Amounts{{"bbb1", 300}, {"ccc1", 300}});
  }
  SECTION("by its cycles rather than its instructions") {
    add({{{tool, 9000, counter("instructions", PeriodUnit::Instructions)}, {tool, 1000, cycles("cycles")}}, "import"});
    CHECK(selected() == Amounts{{"bbb1", 300}});
    CHECK(selected({.event = "instructions"}) == Amounts{{"bbb1", 9000}});
  }
  SECTION("by the event that has branch records") {
    add({{{tool, 100}, {tool, 1000, {SourceKind::Hardware, "cycles", PeriodUnit::Cycles}}}, "import"});
    CHECK(selected() == Amounts{{"bbb1", 300}});
  }
  SECTION("but each kind of core counts") {
    add({{{tool, 1000, cycles("cpu_core/cycles/")}, {tool, 2000, cycles("cpu_atom/cycles/")}}, "import"});
    CHECK(selected() == Amounts{{"bbb1", 900}});
  }
  SECTION("and so does each mode") {
    add({{{tool, 1000, cycles("cycles:u", false)}, {kernel_module(), 2000, cycles("cycles:k")}}, "import"});
    CHECK(selected() == Amounts{{"bbb1", 300}, {"[kernel]", 600}});
    CHECK(must(open()).measure().name() == "cpu-time");
  }
  SECTION("and each source that a collector fell back to") {
    add({{{tool, 100}, {tool, 1000, cycles("cycles")}}});
    CHECK(selected() == Amounts{{"bbb1", 400}});
  }
}

TEST_CASE_METHOD(Runs, "a rebuilt program's old runs are left out entirely, unless an option selects them") {
  add({{{old_app, 100}, {libc, 10}, {kernel_module(), 20}}});
  add({{{tool, 7}, {libc, 1}}, "record", "tool"});
  add({{{new_app, 30}, {libc, 2}, {kernel_module(), 4}}});
  CHECK(selected() == Amounts{{"aaa2", 30}, {"bbb1", 7}, {"ccc1", 3}, {"[kernel]", 4}});
  CHECK(must(open()).notes() ==
        std::vector<std::string>{"left out 1 run of app, which was rebuilt; --binary aaa1 selects "
                                 "the previous build, and --since 1970-01-01T00:16:40Z all runs"});
  CHECK(selected({.binary = "app"}) == Amounts{{"aaa2", 30}});
  CHECK(selected({.binary = "libc"}) == Amounts{{"ccc1", 3}});

  CHECK(selected({.binary = "aaa1"}) == Amounts{{"aaa1", 100}});
  CHECK(must(open({.binary = "aaa1"})).total_amount() == 138);
  CHECK(must(open({.binary = "aaa1"})).notes().empty());
  CHECK(selected({.selection = {.labels = {{"run", "0"}}}}).at("aaa1") == 100);
  const Query all{.selection = {.since = Timestamp(std::chrono::seconds(1000))}};
  CHECK(selected(all) == Amounts{{"aaa1", 100}, {"aaa2", 30}, {"bbb1", 7}, {"ccc1", 13}, {"[kernel]", 24}});
  CHECK(must(open(all)).names()(old_app) == "app@aaa1");
  CHECK(must(open()).names()(new_app) == "app");
}

TEST_CASE_METHOD(Runs, "what counts as a rebuild") {
  add({{{old_app, 1}, {libc, 1}}});
  SECTION("of a library that the same command uses") {
    add({{{old_app, 2}, {built(libc.path, "ccc2"), 2}}});
    CHECK(selected() == Amounts{{"aaa1", 2}, {"ccc2", 2}});
  }
  SECTION("not of a library that only another program has run since") {
    add({{{tool, 2}, {built(libc.path, "ccc2"), 2}}, "record", "tool"});
    CHECK(selected().size() == 4);
  }
  SECTION("of a file without a build-id") {
    add({{{{identity_from_content("ff01"), "/w/app"}, 2}}});
    CHECK(selected() == Amounts{{"/w/app", 2}});
  }
  SECTION("not a file whose build is unknown") {
    add({{{{identity_from_path("1:/w/app"), "/w/app"}, 2}}});
    CHECK(selected().size() == 3);
  }
  SECTION("not another host's build, an import or a daemon's") {
    add({{{new_app, 2}}, "record", "app", "there"});
    add({{{built("/w/app", "aaa3"), 2}}, "import"});
    add({{{built("/w/app", "aaa4"), 2}}, "cfgprofd"});
    CHECK(selected().size() == 5);
    add({{{built("/w/app", "aaa5"), 2}}});
    CHECK(selected() == Amounts{{"aaa2", 2}, {"aaa3", 2}, {"aaa4", 2}, {"aaa5", 2}});
  }
  SECTION("not a build that ran at the same time") {
    add({.spent = {{old_app, 2}}, .seconds = 15});
    add({{{new_app, 4}}});
    CHECK(selected() == Amounts{{"aaa1", 2}, {"aaa2", 4}});
  }
  SECTION("not a copy of the old build that is run from elsewhere") {
    add({{{new_app, 2}}});
    add({{{built("/w/app.old", "aaa1"), 4}}, "record", "app.old"});
    CHECK(selected() == Amounts{{"aaa1", 4}, {"aaa2", 2}});
  }
  SECTION("and a library that only the old build used can still be selected") {
    add({{{new_app, 2}}});
    CHECK(selected({.binary = "libc"}) == Amounts{{"ccc1", 1}});
  }
}

TEST_CASE("after any series of rebuilds, also back to an earlier build, just the runs of one build are kept") {
  std::vector<StoredBuild> builds;
  for (const char* id : {"aaa0", "aaa1", "aaa2"}) {
    builds.push_back({.summary = {.module = built("/w/app", id)}, .paths = {"/w/app"}});
  }
  rc::prop("the last, or the one that is pinned", [&](bool is_pinned) {
    const auto series =
        *rc::gen::nonEmpty(rc::gen::container<std::vector<std::size_t>>(rc::gen::inRange<std::size_t>(0, 3)));
    std::vector<StoredRun> runs;
    for (const std::size_t build : series) {
      const Timestamp start{std::chrono::seconds(2 * runs.size())};
      runs.push_back({.window = {start, start + std::chrono::seconds(1)},
                      .parts = {{.command = "app", .identity = builds[build].summary.module.identity}}});
    }
    const std::size_t kept = is_pinned ? series.front() : series.back();
    std::set<std::string> pinned;
    if (is_pinned) pinned.insert(builds[kept].summary.module.identity);
    const std::vector<ReplacedRun> replaced = find_replaced_runs(runs, builds, pinned);
    RC_ASSERT(std::ssize(replaced) == std::ssize(series) - std::ranges::count(series, kept));
    RC_ASSERT(std::ranges::count(replaced, &builds[kept], &ReplacedRun::rebuilt) == 0);
  });
}

TEST_CASE("builds of one name get suffixes that differ") {
  const std::vector<Module> modules{built("/a/app", "0123456789a1"),
                                    built("/b/app", "0123456789a2"),
                                    built("/c/app", "fedcba987654"),
                                    {identity_from_path("1:/app"), "/app"},
                                    built("/a/tool", "0123456789a3")};
  const BuildNames names(modules);
  std::vector<std::string> shown(modules.size());
  std::ranges::transform(modules, shown.begin(), names);
  CHECK(shown ==
        std::vector<std::string>{"app@0123456789a1", "app@0123456789a2", "app@fedcba98", "app@unknown-1", "tool"});
}

TEST_CASE_METHOD(Runs, "time that was only counted has its rows and its share") {
  add({{{tool, 1e9}, {kernel_module(), 6e9, clock_source(), 0}, {unsampled_module(), 3e9, clock_source(), 0}}});
  const Catalogue catalogue = must(open());
  const Progress no_progress = [](auto...) {};
  const Ranking ranking = must(rank_functions(catalogue, 2, no_progress));
  REQUIRE(ranking.functions.size() == 2);
  CHECK(ranking.functions[0].name == "[kernel]");
  CHECK(ranking.functions[0].share == Approx(0.6));
  CHECK(ranking.functions[1].name == "[unsampled]");
  CHECK(must(catalogue.only_sampled_build())->summary.module == tool);
  CHECK(must(overview_of(catalogue)).time.amount == Approx(10e9));
  const Trend trend = must(trend_of(catalogue, ranking, 1));
  CHECK(trend.functions.at(0).at(0) == Approx(0.6 * trend.total.at(0)));

  const TimeProfile profile = must(load_time_profile(catalogue, no_progress));
  REQUIRE(profile.modules.size() == 3);
  CHECK(profile.modules[0].module == kernel_module());
  CHECK(profile.modules[0].functions.at(0).addresses.at(0).cost == Approx(6e9));
}

TEST_CASE_METHOD(Runs, "a selection says whether it is of user time only") {
  add({{{tool, 1, clock_source(false)}}});
  CHECK(must(open()).measure().name() == "user-time");
  add({{{tool, 1}}});
  CHECK(must(open()).measure().name() == "partly-user-time");
  CHECK(caption_of(must(open({.selection = {.labels = {{"run", "1"}}}})).measure()).empty());
}

}  // namespace
}  // namespace cfgprof::test
