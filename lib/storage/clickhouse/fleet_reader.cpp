#include "storage/clickhouse/fleet_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>
#include <tuple>

#include "base/log.h"
#include "storage/clickhouse/summed_evidence.h"
#include "storage/clickhouse/summed_samples.h"
#include "storage/clickhouse/summed_stacks.h"
#include "storage/clickhouse/tables.h"
#include "storage/clickhouse/uploaded_code.h"
#include "storage/rows/stored_names.h"

namespace cfgprof {
namespace {

/// A source, and the numbers of the time steps in which its shipments start and end.
using FleetHistoryKey = std::tuple<std::optional<Source>, std::int64_t, std::int64_t>;

FleetHistoryKey read_history_key(ByteReader& in) {
  return {read_source(in), in.read<std::int64_t>("first step"), in.read<std::int64_t>("last step")};
}

/// SQL columns that sum the weight within each of the chosen parts.
std::string weights_in(const std::vector<CodePart>& parts, const std::vector<std::size_t>& chosen) {
  std::string columns;
  for (const std::size_t part : chosen) {
    std::string condition = "0";
    for (const auto& [from, to] : parts[part].ranges) {
      condition += fmt::format(" OR (place >= {} AND place < {})", raw(from), raw(to));
    }
    // The always-true comparison stops the server from merging the columns of two equal parts.
    columns += fmt::format(", sumIf(w, ({}) AND {} > 0)", condition, part + 1);
  }
  return columns;
}

Result<CollectionTotals> fleet_totals(const Snapshot& snapshot) {
  CollectionTotals totals;
  // A fleet's CPU time can exceed the 292 years that 64 bits of nanoseconds hold, so the sums saturate.
  RETURN_IF_ERROR(
      snapshot.client().select("SELECT sum(kept), toInt64(least(sum(toFloat64(profiled_cpu)), 9e18)), "
                               "toInt64(least(sum(toFloat64(added_cpu)), 9e18))" +
                                   snapshot.rows().shipments({}).sql(),
                               [&](ByteReader& in) {
                                 totals.kept = in.read<std::uint64_t>("kept");
                                 totals.profiled_cpu = Nanoseconds(in.read<std::int64_t>("profiled_cpu"));
                                 totals.added_cpu = Nanoseconds(in.read<std::int64_t>("added_cpu"));
                               }));
  RETURN_IF_ERROR(snapshot.client().select(
      fmt::format("SELECT category, name, sum(n) {} GROUP BY category, name",
                  snapshot.rows().shipments({}).sql("count_categories AS category, count_names AS name, counts AS n")),
      [&](ByteReader& in) {
        const std::string_view category = in.text("category");
        const std::string_view name = in.text("name");
        add_count(totals, category, name, in.read<std::uint64_t>("count"));
      }));
  return totals;
}

using Sightings = std::shared_ptr<const std::vector<Sighting>>;

/// Answers the queries of reports from a ClickHouse database.
class FleetReader final : public EvidenceReader {
 public:
  FleetReader(Snapshot snapshot, std::map<std::uint64_t, UploadedFile> files, int version)
      : snapshot_(std::move(snapshot)), files_(std::move(files)), version_(version) {}

  Result<std::vector<StoredBuild>> builds(const Selection& selection) override {
    ASSIGN_OR_RETURN(const Sightings seen, sightings(selection));
    std::vector<StoredBuild> all;
    all.reserve(snapshot_.builds().size());
    for (const FleetBuild& build : snapshot_.builds()) {
      const std::uint64_t size = file_of(build).size;
      all.push_back({.summary = {.module = build.module, .code_stored = size != 0},
                     .paths = build.paths,
                     .file_size = size,
                     .code_hash = build.code_hash});
    }
    for (const Sighting& each : *seen) add_sighting(each, all);
    for (StoredBuild& build : all) std::ranges::sort(build.exposures, {}, &Exposure::source);
    return all;
  }

  /// There are none, since only daemons ship.
  Result<std::vector<StoredRun>> local_runs(const Selection& /*selection*/) override { return {}; }

  Result<Evidence> evidence(const Selection& selection, const std::string& identity, EvidenceDetail detail) override {
    ASSIGN_OR_RETURN(const FleetBuild* build, snapshot_.build_named(identity));
    return sum_evidence(snapshot_, selection, *build, detail, nullptr);
  }

  Result<Evidence> evidence_in(const Selection& selection, const CodePart& part, EvidenceDetail detail) override {
    ASSIGN_OR_RETURN(const FleetBuild* build, snapshot_.build_named(part.identity));
    return sum_evidence(snapshot_, selection, *build, detail, &part);
  }

  Result<Evidence> sample_sums(const Selection& selection, const std::string& identity) override {
    ASSIGN_OR_RETURN(const FleetBuild* build, snapshot_.build_named(identity));
    ASSIGN_OR_RETURN(const Sightings seen, sightings(selection));
    return sum_samples(snapshot_.client(), *build, *seen);
  }

  Result<Evidence> stacks(const Selection& selection) override { return sum_fleet_stacks(snapshot_, selection); }

  Result<std::vector<NamedFunction>> named_functions(const Selection& selection, const std::string& identity) override {
    const Result<const FleetBuild*> build = snapshot_.build_named(identity);
    if (!build) return {};
    return download_functions(snapshot_, **build, selection.since);
  }

  Result<std::shared_ptr<LazyBytes>> code(const std::string& identity) override {
    ASSIGN_OR_RETURN(const FleetBuild* build, snapshot_.build_named(identity));
    return download_code(snapshot_.client(), file_of(*build));
  }

  /// Analyses are not shipped: a reader analyses only the functions that it shows.
  Result<std::optional<Bytes>> analysis(const std::string& /*identity*/, ElfAddress /*function*/,
                                        std::string_view /*analyser*/) override {
    return std::nullopt;
  }

  Result<CpuModel> cpu_model(const Selection& selection, const std::string& identity) override {
    ASSIGN_OR_RETURN(const FleetBuild* build, snapshot_.build_named(identity));
    ASSIGN_OR_RETURN(const FleetRows selected, snapshot_.rows().evidence(selection));
    std::string shipment = "0";
    RETURN_IF_ERROR(snapshot_.client().select(fmt::format("SELECT max(start_time), argMax(run, start_time) {} AND {}",
                                                          selected.sql_with_repeats(), is_key_of("module", *build)),
                                              [&](ByteReader& in) {
                                                // A roll-up starts at midnight, before its shipments.
                                                const TimeRange starts = day_from(read_time(in));
                                                shipment = fmt::format("{} AND run = {}", starts_in(starts),
                                                                       sql_text(in.text("run")));
                                              }));
    CpuModel cpu;
    RETURN_IF_ERROR(snapshot_.client().select(
        fmt::format("SELECT any(fact_values[indexOf(fact_names, 'cpu-model')]), "
                    "any(cpu_id) {} AND {}",
                    snapshot_.rows().shipments({}).sql(), shipment),
        [&](ByteReader& in) { cpu = {std::string(in.text("CPU name")), std::string(in.text("CPU id"))}; }));
    return cpu;
  }

  Result<DatabaseSummary> summary() override {
    ClickHouseClient& client = snapshot_.client();
    DatabaseSummary summary{.path = client.name(), .schema_version = version_, .builds = snapshot_.builds().size()};
    ASSIGN_OR_RETURN(summary.totals, fleet_totals(snapshot_));
    RETURN_IF_ERROR(client.select("SELECT uniqExact(run)" + snapshot_.rows().shipments({}).sql(),
                                  [&](ByteReader& in) { summary.runs = in.read<std::uint64_t>("runs"); }));
    // The size is optional, since the account may not be allowed to read `system.parts`.
    std::ignore = client.select(
        "SELECT sum(bytes_on_disk) FROM system.parts WHERE active AND database = " + sql_text(client.database()),
        [&](ByteReader& in) { summary.bytes = in.read<std::uint64_t>("bytes"); });
    return summary;
  }

  Result<std::vector<LabelExposure>> label_exposures(const Selection& selection, const ChosenBuilds& builds) override {
    ASSIGN_OR_RETURN(const FleetRows selected, snapshot_.rows().evidence(selection));
    std::vector<LabelExposure> all;
    RETURN_IF_ERROR(snapshot_.client().select(
        fmt::format("SELECT k, v, {0}, sum(count), sum(weight) {1} AND {2} GROUP BY k, v, {0}", kSourceColumns,
                    selected.sql("label_keys AS k, label_values AS v"), is_sample_of(builds)),
        [&](ByteReader& in) {
          LabelExposure row{.key = std::string(in.text("key")), .value = std::string(in.text("value"))};
          const std::optional<Source> source = read_source(in);
          row.samples = in.read<std::uint64_t>("samples");
          row.weight = in.read<double>("weight");
          if (!source) return;
          row.source = *source;
          all.push_back(std::move(row));
        }));
    return all;
  }

  Result<std::vector<HistoryRow>> history(const Selection& selection, const ChosenBuilds& builds,
                                          std::chrono::seconds step, const std::vector<CodePart>& parts) override {
    const std::string keys = fmt::format("{0}, toInt64(intDiv(start_time, {1})), toInt64(intDiv(end_time, {1}))",
                                         kSourceColumns, Nanoseconds(step).count());
    ASSIGN_OR_RETURN(const FleetRows selected, snapshot_.rows().evidence(selection));
    std::map<FleetHistoryKey, HistoryRow> rows;
    RETURN_IF_ERROR(snapshot_.client().select(
        fmt::format("SELECT {0}, min(start_time), max(end_time), sum(weight) {1} AND {2} GROUP BY {0}", keys,
                    selected.sql(), is_sample_of(builds)),
        [&](ByteReader& in) {
          const FleetHistoryKey key = read_history_key(in);
          const TimeRange window{read_time(in), read_time(in)};
          const auto weight = in.read<double>("weight");
          if (const auto& source = std::get<0>(key))
            rows[key] = {window, *source, weight, std::vector<double>(parts.size())};
        }));

    std::map<std::string, std::vector<std::size_t>> parts_by_identity;
    for (std::size_t part = 0; part < parts.size(); ++part) parts_by_identity[parts[part].identity].push_back(part);
    for (const auto& [identity, chosen] : parts_by_identity) {
      const Result<const FleetBuild*> build = snapshot_.build_named(identity);
      if (!build) continue;
      std::vector<FileRange> ranges;
      for (const std::size_t part : chosen) std::ranges::copy(parts[part].ranges, std::back_inserter(ranges));
      RETURN_IF_ERROR(snapshot_.client().select(
          fmt::format("WITH bitOr(bitShiftLeft(toUInt64(fh), 32), toUInt64(f)) AS place "
                      "SELECT {0}{1} {2} AND kind = 'samples' AND {3} AND {4} GROUP BY {0}",
                      keys, weights_in(parts, chosen),
                      selected.sql(fmt::format("firsts AS f, weights AS w, {}", kEachFirstHigh)),
                      is_key_of("module", **build), is_in_regions_of(ranges)),
          [&, &own = chosen](ByteReader& in) {
            const auto row = rows.find(read_history_key(in));
            for (const std::size_t part : own) {
              const auto weight = in.read<double>("weight");
              if (row != rows.end()) row->second.part_weights[part] = weight;
            }
          },
          ClickHouseClient::Rows::Wide));
    }

    std::vector<HistoryRow> all;
    all.reserve(rows.size());
    for (auto& [key, row] : rows) all.push_back(std::move(row));
    return all;
  }

  Result<std::vector<HostHealth>> health(const Selection& selection) override {
    std::vector<HostHealth> hosts;
    RETURN_IF_ERROR(snapshot_.client().select(
        fmt::format(
            "SELECT host, program = 'cfgprofd' AS is_daemon, min(start_time), max(end_time), sum(kept), "
            "sum(arraySum(arrayFilter((n, category, reason) -> category = 'dropped' AND "
            "reason NOT IN ('excluded', 'duplicate', 'idle'), counts, count_categories, count_names))), "
            "sum(profiled_cpu), sum(added_cpu), max(toFloat64OrZero(fact_values[indexOf(fact_names, 'budget')])), "
            "max(toInt64OrZero(fact_values[indexOf(fact_names, 'max-delay')])) {} GROUP BY host, is_daemon",
            snapshot_.rows().shipments(selection).sql()),
        [&](ByteReader& in) {
          hosts.push_back({.host = std::string(in.text("host")),
                           .is_daemon = in.read<std::uint8_t>("is_daemon") != 0,
                           .seen = {read_time(in), read_time(in)},
                           .kept = in.read<std::uint64_t>("kept"),
                           .dropped = in.read<std::uint64_t>("dropped"),
                           .profiled_cpu = Nanoseconds(in.read<std::int64_t>("profiled_cpu")),
                           .added_cpu = Nanoseconds(in.read<std::int64_t>("added_cpu")),
                           .budget = in.read<double>("budget"),
                           .max_delay = Nanoseconds(in.read<std::int64_t>("max_delay"))});
        }));
    return hosts;
  }

 private:
  /// The server's limit on a query's length allows for over 10,000 builds.
  [[nodiscard]] std::string is_sample_of(const ChosenBuilds& builds) const {
    if (!builds) return "kind = 'samples'";
    std::vector<std::uint64_t> keys;
    for (const std::string& identity : *builds) {
      if (const auto build = snapshot_.build_named(identity))
        std::ranges::copy((*build)->keys, std::back_inserter(keys));
    }
    return keys.empty() ? is_in_regions_of({})
                        : fmt::format("kind = 'samples' AND module IN ({})", fmt::join(keys, ","));
  }

  /// The largest uploaded file of the build. Its size is 0 if there is none.
  [[nodiscard]] UploadedFile file_of(const FleetBuild& build) const {
    UploadedFile largest;
    for (const std::uint64_t key : build.keys) {
      const auto file = files_.find(key);
      if (file != files_.end() && file->second.size > largest.size) largest = file->second;
    }
    return largest;
  }

  /// The last answer is cached, since one command asks several times.
  Result<Sightings> sightings(const Selection& selection) {
    const std::string selected = snapshot_.rows().stacks_with_repeats(selection).conditions;
    const std::scoped_lock lock(sightings_mutex_);
    if (selected == sightings_selected_) return sightings_;
    ASSIGN_OR_RETURN(std::vector<Sighting> all, read_sightings(snapshot_, selection));
    const auto is_unknown = [](const Sighting& each) { return !each.source; };
    if (std::ranges::any_of(all, is_unknown) && !std::exchange(has_warned_, true))
      log_warning("samples of a source that this cfgprof does not know are left out; upgrade cfgprof");
    sightings_ = std::make_shared<std::vector<Sighting>>(std::move(all));
    sightings_selected_ = selected;
    return sightings_;
  }

  void add_sighting(const Sighting& sighting, std::vector<StoredBuild>& all) const {
    const FleetBuild* known = snapshot_.build_with_key(sighting.module);
    if (!sighting.source || known == nullptr) return;  // a build is unknown while its day is being pruned
    StoredBuild& build = all[known - snapshot_.builds().data()];
    auto exposure = std::ranges::find(build.exposures, *sighting.source, &Exposure::source);
    if (exposure == build.exposures.end()) exposure = build.exposures.insert(exposure, {*sighting.source, 0});
    exposure->weight += sighting.weight;
    build.summary.samples += sighting.samples;
    build.summary.seen = covering(build.summary.seen, sighting.window);
  }

  Snapshot snapshot_;
  std::map<std::uint64_t, UploadedFile> files_;
  int version_;
  std::mutex sightings_mutex_;  // guards what follows
  bool has_warned_ = false;
  std::string sightings_selected_;
  Sightings sightings_;
};

}  // namespace

Result<std::unique_ptr<EvidenceReader>> open_fleet_reader(ClickHouseAccess access) {
  ASSIGN_OR_RETURN(auto client, ClickHouseClient::open(std::move(access)));
  ASSIGN_OR_RETURN(const int version, check_tables(*client));
  ASSIGN_OR_RETURN(auto files, uploaded_files(*client, std::nullopt));
  ASSIGN_OR_RETURN(Snapshot snapshot, Snapshot::take(std::move(client)));
  return std::make_unique<FleetReader>(std::move(snapshot), std::move(files), version);
}

}  // namespace cfgprof
