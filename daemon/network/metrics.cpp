#include "daemon/network/metrics.h"

#include <map>

#include "base/text.h"
#include "collect/aggregate/aggregator.h"
#include "ingest/record/run_ledger.h"

namespace cfgprof {
namespace {

/// By their labels, as they stand between the braces.
using Series = std::map<std::string, double>;

std::string label(std::string_view key, std::string_view value) {
  constexpr std::size_t kMaxColumns = 200;
  std::string text = fmt::format("{}=\"", key);
  for (const char each : shortened(printable(value.substr(0, 4 * kMaxColumns)), kMaxColumns)) {
    if (each == '\\' || each == '"') text += '\\';
    text += each;
  }
  return text + '"';
}

std::string family(std::string_view name, std::string_view help, const Series& series) {
  std::string text = fmt::format("# HELP cfgprof_{0} {1}\n# TYPE cfgprof_{0} {2}\n", name, help,
                                 name.ends_with("_total") ? "counter" : "gauge");
  for (const auto& [labels, value] : series) {
    text += fmt::format("cfgprof_{}{} {}\n", name, labels.empty() ? "" : '{' + labels + '}', value);
  }
  return text;
}

template <typename Number>
std::string metric(std::string_view name, std::string_view help, Number value) {
  return family(name, help, {{"", static_cast<double>(value)}});
}

double seconds(Nanoseconds time) { return std::chrono::duration<double>(time).count(); }

/// Each starts at zero, or `rate` would miss its first drops.
Series drops_by_reason(const NamedCounts& dropped) {
  Series series{{label("reason", kStoreFailed), 0}, {label("reason", kStoreTooSlow), 0}};
  using enum DropReason;
  for (const DropReason reason :
       {Lost, Throttled, Malformed, Duplicate, Idle, UnknownProcess, NoMapping, Excluded, UnnamedPod}) {
    series[label("reason", name_of(reason))] = 0;
  }
  for (const auto& [reason, count] : dropped) series[label("reason", reason)] = static_cast<double>(count);
  return series;
}

Series stacks_by_end(const NamedCounts& ends) {
  Series series{{label("end", "whole"), 0}};
  for (const auto& [end, count] : ends) series[label("end", end)] = static_cast<double>(count);
  return series;
}

Series sources_in_use(std::optional<SourceKind> used) {
  Series series;
  for (const SourceKind kind : {SourceKind::Hardware, SourceKind::Lookahead, SourceKind::Counter, SourceKind::Timer}) {
    series[label("source", name_of(kind))] = kind == used ? 1 : 0;
  }
  return series;
}

}  // namespace

std::string collector_metrics(const CollectorState& state, bool healthy) {
  const CollectionTotals& totals = state.totals;
  return metric("healthy", "1 if the collector runs and its last write succeeded.", healthy) +
         metric("paused", "1 if the configuration has paused sampling.", state.paused) +
         family("source_in_use", "1 for the source that delivers samples.", sources_in_use(state.source)) +
         metric("samples_kept_total", "Samples stored.", totals.kept) +
         family("samples_dropped_total", "Samples not stored, by reason.", drops_by_reason(totals.dropped)) +
         family("stack_ends_total", "Stacks that are whole, and why the others were cut.",
                stacks_by_end(totals.stack_ends)) +
         metric("profiled_cpu_seconds_total", "The targets' own CPU time.", seconds(totals.profiled_cpu)) +
         metric("added_cpu_seconds_total", "CPU time that collection added, in targets and collector.",
                seconds(totals.added_cpu)) +
         metric("overhead_limit_ratio", "The configured limit of added over profiled CPU time.", state.overhead_limit);
}

std::string resource_metrics(std::uint64_t database_bytes, Nanoseconds network_cpu) {
  return metric("database_bytes", "The size of the database, with its write-ahead log.", database_bytes) +
         metric("network_cpu_seconds_total", "CPU time spent on answering requests and on shipping.",
                seconds(network_cpu));
}

std::string spool_metrics(const SpoolSummary& spool) {
  return metric("spool_lag_seconds", "The age of the oldest samples that ClickHouse lacks.", seconds(spool.lag)) +
         metric("spool_bytes", "The size of what is packed and waits to be shipped.", spool.bytes) +
         metric("spool_lost_samples_total", "Samples deleted before they were shipped.", spool.lost_samples);
}

std::string function_metrics(const Ranking& ranking) {
  Series series;  // names that are alike once shortened share one
  for (const HotFunction& function : ranking.functions) {
    const std::string suffix = ranking.names.suffix(function.binary);
    const std::string build = suffix.empty() ? "" : label("build", suffix.substr(1)) + ',';
    series[label("binary", function.binary.path) + ',' + build + label("function", function.name)] += function.share;
  }
  const Measure& measure = ranking.measure;
  return family("function_share_ratio", "The hottest functions' shares of the last five minutes.", series) +
         family("function_share_info", "What those shares are of.",
                {{label("event", measure.event) + ',' + label("measure", measure.name()), 1}});
}

}  // namespace cfgprof
