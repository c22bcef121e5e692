#pragma once

#include <optional>
#include <string>

#include "base/time.h"
#include "storage/clickhouse/client.h"

namespace cfgprof {

/// The version of the server's tables. Fails, with the remedy, unless this program can use them.
Result<int> check_tables(ClickHouseClient& client);

/// The schema versions before and after `set_up_tables`.
struct SetUp {
  int version_before = 0;  // 0 if there were no tables
  int version = 0;
};

/// Creates or migrates the tables of this one server; with a `cluster`, as one of its shards. It can be repeated.
Result<SetUp> set_up_tables(ClickHouseClient& client, const std::optional<std::string>& cluster);

/// What `roll_up_tables` did.
struct RolledUp {
  std::size_t days = 0;
  std::size_t periods = 0;
  std::size_t deleted_days = 0;
};

/// How long rows stay after others have replaced them, so that reports which are under way can end.
constexpr std::chrono::minutes kUsualGrace{10};

/// Rolls up the hosts' days that ended at least `min_age` ago, and brings the fleet's sums up to date. Of a cluster, it
/// deletes the replaced rows only from this one server. It can be interrupted and repeated.
Result<RolledUp> roll_up_tables(ClickHouseClient& client, Nanoseconds min_age, Nanoseconds grace);

/// What `prune_tables` deleted.
struct Pruned {
  std::size_t days = 0;
  std::size_t builds = 0;
};

/// Deletes from this one server the days that lie wholly before `cutoff`, and the code of builds that have no day left.
Result<Pruned> prune_tables(ClickHouseClient& client, Timestamp cutoff);

}  // namespace cfgprof
