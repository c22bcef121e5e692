#include "storage/clickhouse/tables.h"

#include <fmt/format.h>

#include <array>
#include <map>
#include <set>
#include <span>

#include "embedded.h"
#include "model/evidence/event_cost.h"
#include "model/evidence/measure.h"
#include "storage/clickhouse/upkeep/fleet_sums.h"
#include "storage/clickhouse/upkeep/host_days.h"
#include "storage/rows/code_chunks.h"

namespace cfgprof {
namespace {

/// One script of schema/clickhouse.
struct Migration {
  std::string_view (*script)();
  /// Programs that know this version can still use the result, so a fleet is upgraded without a pause.
  int oldest_usable;
};
constexpr std::array kMigrations{Migration{embedded::clickhouse_001_initial, 1},
                                 Migration{embedded::clickhouse_002_kernel_time_and_hardware, 1}};
constexpr int kVersion = kMigrations.size();

constexpr std::string_view kShardSuffix = "_shard";

/// The words in braces in a script, and what replaces them.
using Placeholders = std::map<std::string, std::string>;

/// 0 if there are no tables yet.
Result<int> stored_version(ClickHouseClient& client) {
  std::uint32_t version = 0;
  std::uint32_t oldest_usable = 0;
  const Result<> read = client.select(fmt::format("SELECT version, oldest_usable FROM {} ORDER BY version DESC LIMIT 1",
                                                  client.table("schema_versions")),
                                      [&](ByteReader& in) {
                                        if (version != 0 || in.remaining() != 2 * sizeof version)
                                          in.reject("it is not a schema version");
                                        version = in.read<std::uint32_t>("version");
                                        oldest_usable = in.read<std::uint32_t>("oldest_usable");
                                      });
  if (!read && !is_missing_table(read.error())) return Failure(read.error());
  if (std::cmp_greater(oldest_usable, kVersion)) {
    return fail("{} was set up by a newer cfgprof (schema version {}; this one knows up to {}); upgrade cfgprof",
                client.name(), version, kVersion);
  }
  return static_cast<int>(version);
}

Result<std::set<std::string>> texts(ClickHouseClient& client, std::string_view sql) {
  std::set<std::string> all;
  RETURN_IF_ERROR(client.select(sql, [&](ByteReader& in) { all.emplace(in.text("name")); }));
  return all;
}

template <typename Number>
Result<std::set<Number>> numbers(ClickHouseClient& client, std::string_view sql) {
  std::set<Number> all;
  RETURN_IF_ERROR(client.select(sql, [&](ByteReader& in) { all.insert(in.read<Number>("number")); }));
  return all;
}

Result<std::set<std::string>> table_names(ClickHouseClient& client) {
  return texts(client, "SELECT name FROM system.tables WHERE database = " + sql_text(client.database()));
}

/// What the names of the tables that hold this one server's rows end in.
Result<std::string_view> own_suffix(ClickHouseClient& client) {
  ASSIGN_OR_RETURN(const auto tables, table_names(client));
  return tables.contains("shipments_shard") ? kShardSuffix : "";
}

Result<> run_script(ClickHouseClient& client, std::string_view script, const Placeholders& placeholders) {
  std::string statement;
  while (!script.empty()) {
    const std::string_view line = script.substr(0, script.find('\n'));
    script.remove_prefix(std::min(line.size() + 1, script.size()));
    statement.append(line.substr(0, line.find("--"))) += '\n';
    if (!statement.ends_with(";\n")) continue;
    for (const auto& [placeholder, value] : placeholders) {
      for (std::size_t at = 0; (at = statement.find(placeholder, at)) != std::string::npos; at += value.size()) {
        statement.replace(at, placeholder.size(), value);
      }
    }
    Result<> done = client.execute(statement);
    const bool adds_column = statement.find(" ADD COLUMN ") != std::string::npos;
    if (!done && !(adds_column && is_duplicate_column(done.error()))) return done;
    statement.clear();
  }
  return {};
}

Result<Placeholders> placeholders_for(ClickHouseClient& client, const std::optional<std::string>& cluster) {
  ASSIGN_OR_RETURN(const auto major, numbers<std::uint32_t>(client, "SELECT toUInt32(splitByChar('.', version())[1])"));
  const auto codec = [&](const char* text) { return major.lower_bound(20) != major.end() ? text : ""; };
  std::vector<std::string> units;
  std::vector<double> nanoseconds;
  for (int number = 0; number <= static_cast<int>(PeriodUnit::OtherEvents); ++number) {
    const auto unit = static_cast<PeriodUnit>(number);
    units.push_back(sql_text(name_of(unit)));
    nanoseconds.push_back(stands_for_time(unit) ? nanoseconds_per(unit) : 0);
  }
  return Placeholders{{"{period_units}", fmt::format("[{}]", fmt::join(units, ", "))},
                      {"{nanoseconds_per_unit}", fmt::format("[{:#}]", fmt::join(nanoseconds, ", "))},
                      {"{database}", fmt::format("`{}`", client.database())},
                      {"{database_text}", sql_text(client.database())},
                      {"{suffix}", std::string(cluster ? kShardSuffix : "")},
                      {"{cluster}", sql_text(cluster.value_or(""))},
                      {"{text}", codec("CODEC(ZSTD)")},
                      {"{rising}", codec("CODEC(Delta(4), ZSTD)")},
                      {"{numbers}", codec("CODEC(ZSTD)")}};
}

Result<> check_cluster_option(ClickHouseClient& client, const std::set<std::string>& tables,
                              const std::optional<std::string>& cluster) {
  const bool is_shard = tables.contains("shipments_shard");
  if (is_shard && !cluster) return fail("{} is a shard; name its cluster with --cluster", client.name());
  if (!cluster) return {};
  if (!is_shard && tables.contains("shipments")) {
    return fail("{} was set up without --cluster; give the cluster a database of its own", client.name());
  }
  ASSIGN_OR_RETURN(const auto clusters, texts(client, "SELECT DISTINCT cluster FROM system.clusters"));
  ASSIGN_OR_RETURN(const auto mirrored, texts(client, "SELECT cluster FROM system.clusters WHERE replica_num > 1"));
  if (mirrored.contains(*cluster)) {
    return fail(
        "the cluster {} has replicas, and these tables are not replicated, so reads would miss rows; "
        "define a cluster with one server for each shard",
        *cluster);
  }
  if (clusters.contains(*cluster)) return {};
  return fail("{} knows no cluster {}; add it to the server's remote_servers{}{}", client.name(), *cluster,
              clusters.empty() ? "" : ", or choose one of ", fmt::join(clusters, ", "));
}

/// Fills in the architecture of builds that version 1 shipped. SQL cannot, since their ELF headers are compressed.
Result<> infer_architectures(ClickHouseClient& client, const std::string& modules, const std::string& code) {
  // Each build may add a partition to an insert, and servers allow 100 by default.
  constexpr std::size_t kMaxBuildsPerInsert = 64;
  ASSIGN_OR_RETURN(const auto found,
                   numbers<std::uint64_t>(client, fmt::format("SELECT module FROM {} WHERE code_hash != '' "
                                                              "GROUP BY module HAVING max(architecture) = ''",
                                                              modules)));
  const std::vector unknown(found.begin(), found.end());
  for (std::size_t first = 0; first < unknown.size(); first += kMaxBuildsPerInsert) {
    const auto some = std::span(unknown).subspan(first, std::min(kMaxBuildsPerInsert, unknown.size() - first));
    std::map<Architecture, std::vector<std::uint64_t>> builds;
    RETURN_IF_ERROR(client.select(
        fmt::format("SELECT module, bytes FROM {} PREWHERE file_offset = 0 AND module IN ({})", code,
                    fmt::join(some, ",")),
        [&](ByteReader& in) {
          const auto module = in.read<std::uint64_t>("module");
          builds[architecture_in_first_chunk(as_bytes(in.text("bytes")))].push_back(module);
        },
        ClickHouseClient::Rows::Wide));
    builds.erase(Architecture::Unknown);
    // Replace each build's latest row, which is the last to be pruned.
    for (const auto& [architecture, keys] : builds) {
      RETURN_IF_ERROR(client.execute(fmt::format(
          "INSERT INTO {0} ({1}, path, start_time, architecture) SELECT {1}, argMax(path, start_time), "
          "max(start_time), '{2}' "
          "FROM {0} WHERE module IN ({3}) GROUP BY {1}",
          modules, "module, identity, code_hash, kind, build_id", name_of(architecture), fmt::join(keys, ","))));
    }
  }
  return {};
}

/// Deletes the code of builds that no longer have a row in `modules`, and returns their number.
Result<std::size_t> prune_code(ClickHouseClient& client, const std::string& table) {
  constexpr std::size_t kMaxBuildsPerDelete = 5000;  // within max_query_size
  // Read `code` before `modules`: a host sends them in the other order, so a new build never looks unused.
  ASSIGN_OR_RETURN(const auto stored, numbers<std::uint64_t>(client, "SELECT DISTINCT module FROM " + table));
  ASSIGN_OR_RETURN(const auto seen,
                   numbers<std::uint64_t>(client, "SELECT DISTINCT module FROM " + client.table("modules")));
  std::vector<std::uint64_t> unused;
  std::ranges::set_difference(stored, seen, std::back_inserter(unused));
  for (std::size_t first = 0; first < unused.size(); first += kMaxBuildsPerDelete) {
    const auto some = std::span(unused).subspan(first, std::min(kMaxBuildsPerDelete, unused.size() - first));
    RETURN_IF_ERROR(
        client.execute(fmt::format("ALTER TABLE {} DELETE WHERE module IN ({})", table, fmt::join(some, ","))));
  }
  return unused.size();
}

}  // namespace

Result<int> check_tables(ClickHouseClient& client) {
  ASSIGN_OR_RETURN(const int version, stored_version(client));
  if (version >= kVersion) return version;
  return fail("{0} has {1}; run `cfgprof clickhouse setup --db {0}`", client.name(),
              version == 0 ? "no tables of cfgprof" : "the tables of an older cfgprof");
}

Result<SetUp> set_up_tables(ClickHouseClient& client, const std::optional<std::string>& cluster) {
  ASSIGN_OR_RETURN(const int before, stored_version(client));
  if (before > kVersion) return SetUp{before, before};  // leave the newer version's views as they are
  ASSIGN_OR_RETURN(const auto tables, table_names(client));
  if (!tables.empty() && !tables.contains("schema_versions")) {
    return fail("{} holds another program's tables; end the URL with the name of a new database", client.name());
  }
  RETURN_IF_ERROR(check_cluster_option(client, tables, cluster));
  ASSIGN_OR_RETURN(Placeholders placeholders, placeholders_for(client, cluster));
  // An account that was given a database may not be allowed to run CREATE DATABASE.
  ASSIGN_OR_RETURN(const auto databases, texts(client, "SELECT name FROM system.databases"));
  if (!databases.contains(client.database())) {
    RETURN_IF_ERROR(run_script(client, "CREATE DATABASE IF NOT EXISTS {database};", placeholders));
  }
  const auto migrate = [&]() -> Result<> {
    for (const Migration& migration : std::span(kMigrations).subspan(before)) {
      RETURN_IF_ERROR(run_script(client, migration.script(), placeholders));
    }
    return {};
  };
  RETURN_IF_ERROR(migrate());
  const std::string suffix = std::exchange(placeholders["{suffix}"], "");
  if (cluster) {
    RETURN_IF_ERROR(run_script(client, embedded::clickhouse_distributed(), placeholders));
    // Without the suffix, the migrations add their columns to the Distributed tables of an older version too.
    if (before > 0) RETURN_IF_ERROR(migrate());
  }
  RETURN_IF_ERROR(run_script(client, embedded::clickhouse_views(), placeholders));
  if (before < kVersion) {
    RETURN_IF_ERROR(
        client.execute(fmt::format("INSERT INTO {} (version, oldest_usable) VALUES ({}, {})",
                                   client.table("schema_versions"), kVersion, kMigrations.back().oldest_usable)));
  }
  // On every run, since hosts of version 1 may ship more builds after the migration.
  RETURN_IF_ERROR(infer_architectures(client, client.table("modules" + suffix), client.table("code" + suffix)));
  return SetUp{before, kVersion};
}

Result<RolledUp> roll_up_tables(ClickHouseClient& client, Nanoseconds min_age, Nanoseconds grace) {
  ASSIGN_OR_RETURN(const int version, check_tables(client));
  if (version > kVersion) return fail("{} has columns that this cfgprof would lose; upgrade cfgprof", client.name());
  ASSIGN_OR_RETURN(const std::string_view suffix, own_suffix(client));
  // Each step is of use without the others, so all are tried.
  const Result<std::size_t> days = roll_up_host_days(client, suffix, min_age, grace);
  const Result<std::size_t> periods = sum_fleet_periods(client);
  const Result<std::size_t> deleted_days = delete_replaced_rows(client, suffix, grace);
  const Result<> dropped = drop_unused_sums(client, suffix, grace, Timestamp());
  for (const Result<std::size_t>* step : {&days, &periods, &deleted_days}) RETURN_IF_ERROR(*step);
  return dropped.map([&] { return RolledUp{*days, *periods, *deleted_days}; });
}

Result<Pruned> prune_tables(ClickHouseClient& client, Timestamp cutoff) {
  RETURN_IF_ERROR(check_tables(client));
  ASSIGN_OR_RETURN(const std::string_view suffix, own_suffix(client));
  const auto own = [&](std::string_view name) { return client.table(fmt::format("{}{}", name, suffix)); };
  const Nanoseconds first_kept = std::chrono::floor<std::chrono::days>(cutoff - kMaxShipmentSpan).time_since_epoch();
  std::set<std::int64_t> all_days;
  for (const std::string_view name :
       {"evidence", "stacks", "shipments", "roll_ups", "rolled_up_shipments", "functions", "modules"}) {
    ASSIGN_OR_RETURN(const auto days,
                     numbers<std::int64_t>(client, fmt::format("SELECT DISTINCT intDiv(start_time, {}) FROM {} WHERE "
                                                               "start_time < {}",
                                                               Nanoseconds(std::chrono::days(1)).count(), own(name),
                                                               first_kept.count())));
    for (const std::int64_t day : days) {
      RETURN_IF_ERROR(client.execute(fmt::format("ALTER TABLE {} DROP PARTITION {}", own(name), day)));
      all_days.insert(day);
    }
  }
  RETURN_IF_ERROR(drop_unused_sums(client, suffix, std::chrono::days(1), Timestamp(first_kept)));
  ASSIGN_OR_RETURN(const std::size_t builds, prune_code(client, own("code")));
  return Pruned{all_days.size(), builds};
}

}  // namespace cfgprof
