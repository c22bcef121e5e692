#include "serve/dashboard_json.h"

#include <ranges>

#include "base/text.h"
#include "model/code/function_key.h"
#include "output/json/details_json.h"
#include "output/json/json_writer.h"
#include "output/shared/wording.h"

namespace cfgprof {
namespace {

void write_time(JsonWriter& json, const Measure& measure, const Sampled& time) {
  json.field("samples", time.samples);
  json.field("cpu_seconds", measure.is_time() ? time.amount / 1e9 : 0.0);
  if (!measure.is_time()) json.field("events", time.amount);
}

void write_build(JsonWriter& json, const BuildSummary& build) {
  json.field("binary", build.module.path);
  json.field("build", id_of(build.module));
  json.field("window", build.seen);
}

}  // namespace

std::string overview_json(const Overview& overview) {
  return versioned_json([&](JsonWriter& json) {
    write_time(json, overview.measure, overview.time);
    write_measure(json, overview.measure);
    json.field("other_events", overview.other_events);
    json.field("estimated_time", overview.time_is_estimated);
    json.field("window", overview.window);
    json.field("sources", overview.sources);
    json.key("builds").objects(overview.builds, [&](const Overview::Build& build) {
      write_build(json, build.summary);
      write_time(json, overview.measure, build.time);
    });
    json.key("replaced_builds").objects(overview.replaced_builds, [&](const BuildSummary& build) {
      write_build(json, build);
    });
    json.key("labels").objects(overview.labels, [&](const Overview::Label& label) {
      json.field("key", label.key);
      json.field("value", label.value);
      write_time(json, overview.measure, label.time);
    });
    json.field("empty_database", overview.is_database_empty);
    json.field("judged_at", iso_time(overview.judged_at));
    json.key("collectors").objects(overview.hosts, [&](const JudgedHost& collector) {
      const HostHealth& host = collector.sums;
      json.field("host", host.host);
      json.field("state", collector.state);
      json.field("last_seen", iso_time(host.seen.end));
      json.field("kept", host.kept);
      json.field("dropped", host.dropped);
      json.field("profiled_cpu_seconds", host.profiled_cpu);
      json.field("added_cpu_seconds", host.added_cpu);
    });
  });
}

std::string functions_json(const Ranking& ranking, const Trend& trend) {
  return versioned_json([&](JsonWriter& json) {
    write_measure(json, ranking.measure);
    json.field("times", trend.bounds | std::views::transform([](Timestamp time) { return time.time_since_epoch(); }));
    json.field("history", trend.total);
    json.field("build_history", trend.chosen);
    std::size_t place = 0;
    json.key("functions").objects(ranking.functions, [&](const HotFunction& function) {
      json.field("function", function.name);
      json.field("brief", brief_name(function.name));
      json.field("binary", function.binary.path);
      json.field("build", id_of(function.binary));
      json.field("build_suffix", ranking.names.suffix(function.binary));
      json.field("key", function.address && function.has_graph
                            ? std::optional(function_key(function.binary, *function.address).text())
                            : std::nullopt);
      json.field("samples", function.samples);
      json.field("share", function.share);
      if (place < trend.functions.size() && !trend.functions[place].empty()) {
        json.field("history", trend.functions[place]);
      }
      ++place;
    });
  });
}

}  // namespace cfgprof
