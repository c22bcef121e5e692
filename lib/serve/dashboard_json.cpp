#include "serve/dashboard_json.h"

#include "base/text.h"
#include "model/code/function_key.h"
#include "output/json/details_json.h"
#include "output/json/json_writer.h"
#include "output/shared/brief_name.h"

namespace cfgprof {
namespace {

template <typename WriteFields>
std::string document(const WriteFields& write_fields) {
  JsonWriter json;
  json.object([&] {
    json.field("format", std::uint64_t{1});
    write_fields(json);
  });
  return json.document();
}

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

void write_numbers(JsonWriter& json, std::span<const double> numbers) {
  json.list(numbers, [&](double each) { json.value(each); });
}

}  // namespace

std::string overview_json(const Overview& overview) {
  return document([&](JsonWriter& json) {
    write_time(json, overview.measure, overview.time);
    write_measure(json, overview.measure);
    json.key("other_events").list(overview.other_events, [&](const std::string& name) { json.value(name); });
    json.field("estimated_time", overview.time_is_estimated);
    json.field("window", overview.window);
    json.key("sources").list(overview.sources, [&](SourceKind source) { json.value(name_of(source)); });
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
    json.key("collectors").objects(overview.hosts, [&](const HostHealth& host) {
      json.field("host", host.host);
      json.field("last_seen", iso_time(host.last_seen));
      json.field("kept", host.kept);
      json.field("dropped", host.dropped);
      json.field("profiled_cpu_seconds", host.profiled_cpu);
      json.field("added_cpu_seconds", host.added_cpu);
    });
  });
}

std::string functions_json(const Ranking& ranking, const Trend& trend) {
  return document([&](JsonWriter& json) {
    write_measure(json, ranking.measure);
    json.key("times").list(trend.bounds, [&](Timestamp time) { json.value(time.time_since_epoch()); });
    write_numbers(json.key("history"), trend.total);
    std::size_t place = 0;
    json.key("functions").objects(ranking.functions, [&](const HotFunction& function) {
      json.field("function", function.name);
      json.field("brief", brief_name(function.name));
      json.field("binary", function.binary.path);
      json.field("build", id_of(function.binary));
      json.field("build_suffix", ranking.names.suffix(function.binary));
      json.field("key", function.address ? std::optional(function_key(function.binary, *function.address).text())
                                         : std::nullopt);
      json.field("samples", function.samples);
      json.field("share", function.share);
      if (place < trend.functions.size() && !trend.functions[place].empty()) {
        write_numbers(json.key("history"), trend.functions[place]);
      }
      ++place;
    });
  });
}

std::string error_json(const Error& error) {
  return document([&](JsonWriter& json) { json.field("error", error.message); });
}

}  // namespace cfgprof
