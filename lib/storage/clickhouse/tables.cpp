#include "storage/clickhouse/tables.h"

#include <fmt/format.h>

#include <array>
#include <map>
#include <set>
#include <span>

#include "storage/ship/shipment_encoder.h"

namespace cfgprof {

namespace embedded {
std::string_view clickhouse_001_initial();
std::string_view clickhouse_002_kernel_time_and_hardware();
std::string_view clickhouse_distributed();
std::string_view clickhouse_views();
}  // namespace embedded

namespace {

struct Migration {
  std::string_view (*script)();
  /// Programs that know this version can still use the result, so a fleet is upgraded without a pause.
  int oldest_usable;
};
constexpr std::array kMigrations{Migration{embedded::clickhouse_001_initial, 1},
                                 Migration{embedded::clickhouse_002_kernel_time_and_hardware, 1}};
constexpr int kVersion = kMigrations.size();

constexpr std::string_view kShardSuffix = "_shard";

using Words = std::map<std::string, std::string>;

/// 0 if there are no tables yet.
Result<int> stored_version(ClickHouseClient& client) {
  std::uint32_t version = 0;
  std::uint32_t oldest_usable = 0;
  const Result<> read = client.select(fmt::format("SELECT version, oldest_usable FROM {} ORDER BY version DESC LIMIT 1",
                                                  client.table("schema_versions")),
                                      [&](ByteReader& in) {
                                        if (version != 0 || in.remaining() != 2 * sizeof version)
                                          in.reject("it is no version");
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

Result<> run_script(ClickHouseClient& client, std::string_view script, const Words& words) {
  std::string statement;
  while (!script.empty()) {
    const std::string_view line = script.substr(0, script.find('\n'));
    script.remove_prefix(std::min(line.size() + 1, script.size()));
    statement.append(line.substr(0, line.find("--"))) += '\n';
    if (!statement.ends_with(";\n")) continue;
    for (const auto& [word, value] : words) {
      for (std::size_t at = 0; (at = statement.find(word, at)) != std::string::npos; at += value.size()) {
        statement.replace(at, word.size(), value);
      }
    }
    Result<> done = client.execute(statement);
    const bool adds_column = statement.find(" ADD COLUMN ") != std::string::npos;
    if (!done && !(adds_column && is_duplicate_column(done.error()))) return done;
    statement.clear();
  }
  return {};
}

Result<Words> words_for(ClickHouseClient& client, const std::optional<std::string>& cluster) {
  ASSIGN_OR_RETURN(const auto major, numbers<std::uint32_t>(client, "SELECT toUInt32(splitByChar('.', version())[1])"));
  const auto codec = [&](const char* text) { return major.lower_bound(20) != major.end() ? text : ""; };
  return Words{{"{database}", fmt::format("`{}`", client.database())},
               {"{database_text}", sql_text(client.database())},
               {"{suffix}", std::string(cluster ? kShardSuffix : "")},
               {"{cluster}", sql_text(cluster.value_or(""))},
               {"{text}", codec("CODEC(ZSTD)")},
               {"{rising}", codec("CODEC(Delta(4), ZSTD)")},
               {"{numbers}", codec("CODEC(ZSTD)")}};
}

Result<> check_form(ClickHouseClient& client, const std::set<std::string>& tables,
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

Result<std::size_t> prune_code(ClickHouseClient& client, const std::string& table) {
  constexpr std::size_t kPerStatement = 5000;  // within max_query_size
  // In this order, since a build's row arrives before its code.
  ASSIGN_OR_RETURN(const auto stored, numbers<std::uint64_t>(client, "SELECT DISTINCT module FROM " + table));
  ASSIGN_OR_RETURN(const auto seen,
                   numbers<std::uint64_t>(client, "SELECT DISTINCT module FROM " + client.table("modules")));
  std::vector<std::uint64_t> unused;
  std::ranges::set_difference(stored, seen, std::back_inserter(unused));
  for (std::size_t first = 0; first < unused.size(); first += kPerStatement) {
    const auto some = std::span(unused).subspan(first, std::min(kPerStatement, unused.size() - first));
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
  if (before > kVersion) return SetUp{before, before};  // its views are newer too
  ASSIGN_OR_RETURN(const auto tables, table_names(client));
  if (!tables.empty() && !tables.contains("schema_versions")) {
    return fail("{} holds another program's tables; end the URL with the name of a new database", client.name());
  }
  RETURN_IF_ERROR(check_form(client, tables, cluster));
  ASSIGN_OR_RETURN(const Words words, words_for(client, cluster));
  // An account that was given a database may not be allowed to make one.
  ASSIGN_OR_RETURN(const auto databases, texts(client, "SELECT name FROM system.databases"));
  if (!databases.contains(client.database())) {
    RETURN_IF_ERROR(run_script(client, "CREATE DATABASE IF NOT EXISTS {database};", words));
  }
  for (const Migration& migration : std::span(kMigrations).subspan(before)) {
    RETURN_IF_ERROR(run_script(client, migration.script(), words));
  }
  if (cluster) RETURN_IF_ERROR(run_script(client, embedded::clickhouse_distributed(), words));
  RETURN_IF_ERROR(run_script(client, embedded::clickhouse_views(), words));
  if (before < kVersion) {
    RETURN_IF_ERROR(client.insert(encode_version(kVersion, kMigrations.back().oldest_usable)));
  }
  return SetUp{before, kVersion};
}

Result<Pruned> prune_tables(ClickHouseClient& client, Timestamp cutoff) {
  RETURN_IF_ERROR(check_tables(client));
  ASSIGN_OR_RETURN(const auto tables, table_names(client));
  const auto own = [&](std::string_view name) {
    return client.table(fmt::format("{}{}", name, tables.contains("shipments_shard") ? kShardSuffix : ""));
  };
  const Nanoseconds first_kept = std::chrono::floor<std::chrono::days>(cutoff - kMaxShipment).time_since_epoch();
  std::set<std::int64_t> all_days;
  for (const std::string_view name : {"evidence", "shipments", "modules"}) {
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
  ASSIGN_OR_RETURN(const std::size_t builds, prune_code(client, own("code")));
  return Pruned{all_days.size(), builds};
}

}  // namespace cfgprof
