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

/// What `prune_tables` deleted.
struct Pruned {
  std::size_t days = 0;
  std::size_t builds = 0;
};

/// Deletes from this one server the days that lie wholly before `cutoff`, and the code of builds that have no day left.
Result<Pruned> prune_tables(ClickHouseClient& client, Timestamp cutoff);

}  // namespace cfgprof
