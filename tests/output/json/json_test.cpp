#include <rapidcheck.h>

#include <limits>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "output/json/documents.h"
#include "output/json/json_writer.h"
#include "output/json/profile_json.h"
#include "support/check.h"
#include "support/test_profile.h"

namespace cfgprof::test {
namespace {

using Json = nlohmann::json;  // not the library that writes, and strict about UTF-8

FunctionProfile two_way_branch() {
  return test_profile({{"entry", "hot", 0.75}, {"entry", "cold", 0.25}}, {1 << 20, 3 << 18, 1 << 13});
}

Json document(const ProfileContext& context, const FunctionProfile& function,
              const std::vector<SkippedFunction>& skipped = {}) {
  const std::string one = function_json(function, HeatScale::Relative);
  return Json::parse(profile_json_head(context) + one + ",\n" + one + profile_json_tail(skipped));
}

TEST_CASE("a profile has exactly the documented fields") {
  FunctionProfile function = two_way_branch();
  function.samples = 9;
  function.entries_interval = CountInterval{Frequency(1), Frequency(4'000'000)};
  function.blocks[2].infrequent = true;
  function.blocks[2].count_interval = CountInterval{Frequency(0), Frequency(9000)};
  function.edges[0].count_interval = CountInterval{Frequency(700'000), Frequency(800'000)};
  function.edges[0].interval = Interval{0.7, 0.8};
  function.edges[0].misprediction_rate = 0.125;
  function.edges[0].observed = 731;
  function.edges[1].origin = Origin::Static;
  function.cfg.edges[1].to.reset();
  function.cfg.edges[1].target.reset();

  Json parsed = document(test_context(), function, {{.name = "bad", .why = "cannot decode"}});
  parsed["functions"].erase(1);
  CHECK(parsed == Json::parse(R"({
    "format": 1, "binary": {"path": "/usr/bin/demo", "build_id": "ab12", "architecture": null},
    "sources": ["timer"], "counts": "estimated",
    "window": {"start": "1970-01-02T00:00:00Z", "end": "1970-01-02T00:01:00Z"}, "measure": "cpu-time",
    "functions": [{"name": "test", "address": "0x1000", "samples": 9, "share": 0.5,
      "entries": 1048576, "entries_interval": [1, 4000000],
      "blocks": [{"start": "0x1000", "end": "0x1010", "count": 1048576, "heat": 99, "infrequent": false},
                 {"start": "0x1010", "end": "0x1020", "count": 786432, "heat": 96, "infrequent": false},
                 {"start": "0x1020", "end": "0x1030", "count": 8192, "count_interval": [0, 9000], "heat": 50,
                  "infrequent": true}],
      "edges": [{"from": "0x100c", "to": "0x1010", "kind": "taken", "count": 786432, "probability": 0.75,
                 "count_interval": [700000, 800000],
                 "interval": [0.7, 0.8], "misprediction_rate": 0.125, "static_probability": 0.5, "observed": 731,
                 "origin": "measured"},
                {"from": "0x100c", "to": null, "kind": "fallthrough", "count": 262144, "probability": 0.25,
                 "static_probability": 0.5, "observed": 0, "origin": "static"}]}],
    "skipped": [{"name": "bad", "reason": "cannot decode"}]})"));
}

TEST_CASE("a static profile of no functions is a document") {
  CHECK(Json::parse(profile_json_head({}) + profile_json_tail({})) == Json::parse(R"({
    "format": 1, "binary": {"path": "", "build_id": "", "architecture": null},
    "sources": [], "counts": "static", "window": null,
    "functions": [], "skipped": []})"));
}

TEST_CASE("the longest numbers, and those that JSON lacks, are written validly") {
  constexpr std::uint64_t kMaxCount = std::numeric_limits<std::uint64_t>::max();
  constexpr double kLongestDouble = -2.2250738585072014e-308;
  FunctionProfile function = two_way_branch();
  function.cfg.edges[0].target = ElfAddress{kMaxCount};
  function.edges[0] = {.count = Frequency::max(),
                       .count_interval = CountInterval{Frequency::max(), Frequency::max()},
                       .probability = kLongestDouble,
                       .static_probability = kLongestDouble,
                       .interval = Interval{kLongestDouble, kLongestDouble},
                       .observed = kMaxCount,
                       .misprediction_rate = kLongestDouble};
  function.edges[1].probability = std::numeric_limits<double>::quiet_NaN();
  function.share = std::numeric_limits<double>::infinity();

  const Json parsed = document(test_context(), function)["functions"][0];
  CHECK(parsed["edges"][0]["count"].get<std::uint64_t>() == kMaxCount);
  CHECK(parsed["edges"][0]["to"] == "0xffffffffffffffff");
  CHECK(parsed["edges"][0]["interval"][1].get<double>() == kLongestDouble);
  CHECK(parsed["edges"][1]["probability"] == 0);
  CHECK(parsed["share"] == 0);
}

bool round_trips_in_every_document(const std::string& name) {
  FunctionProfile function = two_way_branch();
  function.cfg.name = name;
  const Module module{.path = name};
  const Json profile = document({.binary = module}, function, {{.name = name, .why = name}});
  const Json status = Json::parse(status_json({.database = DatabaseSummary{.totals = {.dropped = {{name, 1}}}}}));
  const Json expected = valid_utf8(name);
  return profile["functions"][1]["name"] == expected && profile["binary"]["path"] == expected &&
         profile["skipped"][0]["reason"] == expected &&
         Json::parse(top_json({.functions = {{.name = name}}}))[0]["function"] == expected &&
         Json::parse(builds_json(std::vector<BuildSummary>{{.module = module}}, {}))[0]["path"] == expected &&
         Json::parse(labels_json(std::vector<LabelSummary>{{.value = name}}))[0]["value"] == expected &&
         status["database"]["totals"]["dropped"].contains(valid_utf8(name));
}

TEST_CASE("untrusted text comes back from a JSON parser as it went in") {
  for (const std::string& name : hostile_names()) CHECK(round_trips_in_every_document(name));
  CHECK(rc::check([](const std::string& name) { RC_ASSERT(round_trips_in_every_document(name)); }));
}

TEST_CASE("JSON for a page is compact, with printable text and short numbers") {
  const auto written_in = [](JsonStyle style) {
    JsonWriter json(style);
    json.object([&] {
      json.field("text", "a\x1b");
      json.field("share", 0.123456789);
      json.field("blocks", std::vector<std::optional<BlockId>>{block_id(3), std::nullopt});
      json.field("kind", EdgeKind::Taken);
    });
    return json.text();
  };
  CHECK(written_in(JsonStyle::Page) == R"({"text":"a\\x1b","share":0.1234567,"blocks":[3,null],"kind":"taken"})");
  CHECK(Json::parse(written_in(JsonStyle::Document)) ==
        Json::parse(R"({"text": "a\u001b", "share": 0.123456789, "blocks": [3, null], "kind": "taken"})"));
}

TEST_CASE("top and list are lists of objects") {
  const Module module = test_context().binary;
  const Ranking ranking{
      .functions = {{.name = "work", .address = ElfAddress{0x40}, .binary = module, .samples = 3, .share = 0.75},
                    {.name = "[no symbols]", .binary = module, .samples = 1, .share = 0.25}}};
  CHECK(Json::parse(top_json(ranking)) == Json::parse(R"([
    {"function": "work", "address": "0x40", "binary": "/usr/bin/demo", "build_id": "ab12", "build": "ab12",
     "samples": 3, "share": 0.75, "measure": "cpu-time"},
    {"function": "[no symbols]", "address": null, "binary": "/usr/bin/demo", "build_id": "ab12", "build": "ab12",
     "samples": 1, "share": 0.25, "measure": "cpu-time"}])"));
  CHECK(top_json({}) == "[]\n");
  CHECK(
      Json::parse(builds_json(std::vector<BuildSummary>{{.module = module, .samples = 4, .code_stored = true}}, {})) ==
      Json::parse(R"([{"path": "/usr/bin/demo", "build_id": "ab12", "build": "ab12", "samples": 4, "share": 0,
                         "measure": "cpu-time", "window": null, "code_stored": true}])"));
  CHECK(Json::parse(labels_json(std::vector<LabelSummary>{{.key = "host", .value = "a", .samples = 4}})) ==
        Json::parse(R"([{"key": "host", "value": "a", "samples": 4}])"));
}

TEST_CASE("status gives the sources, the database and its last run") {
  CHECK(Json::parse(status_json({.sources = {{.kind = SourceKind::Hardware, .reason = "no PMU"}}})) ==
        Json::parse(R"({"sources": [{"source": "hardware", "usable": false, "reason": "no PMU"}],
                        "daemon": null, "database": null})"));

  const RunSummary run{.id = "7f", .program = "record", .host = "a", .ended = true, .totals = {.kept = 2}};
  const CollectionTotals totals{.kept = 5,
                                .dropped = {{"lost", 1}},
                                .stack_ends = {{"whole", 5}},
                                .profiled_cpu = std::chrono::seconds(2),
                                .added_cpu = std::chrono::milliseconds(10)};
  const DatabaseSummary database{
      .path = "x.db", .bytes = 4096, .schema_version = 1, .builds = 2, .runs = 3, .totals = totals, .last_run = run};
  CHECK(Json::parse(status_json({.database = database}))["database"] == Json::parse(R"({
    "path": "x.db", "bytes": 4096, "schema_version": 1, "builds": 2, "runs": 3,
    "totals": {"kept": 5, "dropped": {"lost": 1}, "dropped_branches": {}, "trace_ends": {}, "stack_ends": {"whole": 5},
               "profiled_cpu_seconds": 2, "added_cpu_seconds": 0.01},
    "last_run": {"id": "7f", "program": "record", "host": "a", "ended": true, "sources": [],
      "window": {"start": "1970-01-01T00:00:00Z", "end": "1970-01-01T00:00:00Z"},
      "totals": {"kept": 2, "dropped": {}, "dropped_branches": {}, "trace_ends": {}, "stack_ends": {},
                 "profiled_cpu_seconds": 0, "added_cpu_seconds": 0}}})"));
}

}  // namespace
}  // namespace cfgprof::test
