#include "output/json/details_json.h"
#include "output/json/documents.h"

namespace cfgprof {
namespace {

void write_counts(JsonWriter& json, const NamedCounts& counts) {
  json.object([&] {
    for (const auto& [name, count] : counts) json.field(name, count);
  });
}

void write_totals(JsonWriter& json, const CollectionTotals& totals) {
  json.object([&] {
    json.field("kept", totals.kept);
    write_counts(json.key("dropped"), totals.dropped);
    write_counts(json.key("dropped_branches"), totals.dropped_branches);
    write_counts(json.key("trace_ends"), totals.trace_ends);
    write_counts(json.key("stack_ends"), totals.stack_ends);
    json.field("profiled_cpu_seconds", totals.profiled_cpu);
    json.field("added_cpu_seconds", totals.added_cpu);
  });
}

void write_verdicts(JsonWriter& json, std::span<const SourceVerdict> verdicts) {
  json.objects(verdicts, [&](const SourceVerdict& verdict) {
    json.field("source", verdict.kind);
    json.field("usable", verdict.usable);
    json.field("reason", verdict.reason);
  });
}

void write_run(JsonWriter& json, const RunSummary& run) {
  json.field("id", run.id);
  json.field("program", run.program);
  json.field("host", run.host);
  json.field("window", run.window);
  json.field("ended", run.ended);
  if (run.start_up_cpu) json.field("start_up_cpu_seconds", run.start_up_cpu);
  write_verdicts(json.key("sources"), run.sources);
  write_totals(json.key("totals"), run.totals);
}

void write_database(JsonWriter& json, const DatabaseSummary& database) {
  json.field("path", database.path);
  json.field("bytes", database.bytes);
  json.field("schema_version", database.schema_version);
  json.field("builds", database.builds);
  json.field("runs", database.runs);
  write_totals(json.key("totals"), database.totals);
  json.key("last_run").object_or_null(database.last_run, [&](const RunSummary& run) { write_run(json, run); });
}

void write_subject(JsonWriter& json, const Breakdown& breakdown, const BreakdownRow& row) {
  if (breakdown.grouping == Grouping::Thread) {
    json.field("thread", row.name);
    return;
  }
  if (breakdown.grouping == Grouping::Label) {
    json.field("label", breakdown.label);
    json.field("value", row.name);
    return;
  }
  if (breakdown.grouping != Grouping::Binary) {
    json.field("function", row.name);
    json.field("file", row.file.empty() ? std::nullopt : std::optional(row.file));
    json.field("line", row.line == 0 ? std::nullopt : std::optional(row.line));
    json.field("inlined_into", row.inlined_into);
    json.field("address", row.address);
  }
  json.field("binary", row.binary.path);
  json.field("build_id", row.binary.build_id);
  json.field("build", id_of(row.binary));
}

}  // namespace

std::string top_json(const Ranking& ranking) {
  JsonWriter json;
  json.objects(ranking.functions, [&](const HotFunction& function) {
    json.field("function", function.name);
    json.field("address", function.address);
    json.field("binary", function.binary.path);
    json.field("build_id", function.binary.build_id);
    json.field("build", id_of(function.binary));
    json.field("samples", function.samples);
    json.field("share", function.share);
    json.field_if_present("inclusive_share", function.inclusive_share);
    write_measure(json, ranking.measure);
    if (!function.findings.empty()) write_findings(json.key("findings"), function.findings);
  });
  return json.document();
}

std::string breakdown_json(const Breakdown& breakdown) {
  JsonWriter json;
  json.objects(breakdown.rows, [&](const BreakdownRow& row) {
    write_subject(json, breakdown, row);
    json.field("samples", row.samples);
    json.field("share", row.share);
    json.field_if_present("inclusive_share", row.inclusive_share);
    write_measure(json, breakdown.measure);
  });
  return json.document();
}

std::string builds_json(std::span<const BuildSummary> builds, const Measure& measure) {
  JsonWriter json;
  json.objects(builds, [&](const BuildSummary& build) {
    json.field("path", build.module.path);
    json.field("build_id", build.module.build_id);
    json.field("build", id_of(build.module));
    json.field("samples", build.samples);
    json.field("share", build.share);
    write_measure(json, measure);
    json.field("window", build.seen);
    json.field("code_stored", build.code_stored);
  });
  return json.document();
}

std::string labels_json(std::span<const LabelSummary> labels) {
  JsonWriter json;
  json.objects(labels, [&](const LabelSummary& label) {
    json.field("key", label.key);
    json.field("value", label.value);
    json.field("samples", label.samples);
  });
  return json.document();
}

std::string status_json(const Status& status) {
  JsonWriter json;
  json.object([&] {
    write_verdicts(json.key("sources"), status.sources);
    json.key("daemon").object_or_null(status.daemon, [&](const DaemonSummary& daemon) {
      json.field("pid", daemon.pid);
      json.field("paused", daemon.paused);
    });
    json.key("database").object_or_null(status.database, [&](const auto& database) { write_database(json, database); });
    if (!status.spool) return;
    json.key("spool").object([&, spool = *status.spool] {
      json.field("lag_seconds", spool.lag);
      json.field("bytes", spool.bytes);
      json.field("lost_samples", spool.lost_samples);
    });
  });
  return json.document();
}

}  // namespace cfgprof
