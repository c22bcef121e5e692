#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/code/named_function.h"
#include "storage/sqlite/connection.h"

// The table `functions`.

namespace cfgprof {

/// Adds the functions that are new. `last_use` is the end of a daemon's flush; without it, they are kept for good.
/// A function that is known costs one look-up, and a write once an hour.
Result<> store_functions(Connection& database, std::int64_t module, std::span<const NamedFunction> functions,
                         std::optional<Timestamp> last_use);

/// See `EvidenceReader::named_functions`.
Result<std::vector<NamedFunction>> read_stored_functions(Connection& database, const std::string& identity,
                                                         std::optional<Timestamp> since);

/// Deletes some of the functions that were last used before all of the daemons' windows began. False if there are none.
Result<bool> delete_expired_functions(Connection& database);

}  // namespace cfgprof
