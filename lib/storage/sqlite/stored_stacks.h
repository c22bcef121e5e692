#pragma once

#include <span>

#include "storage/evidence_reader.h"
#include "storage/rows/packed_stacks.h"
#include "storage/sqlite/connection.h"

// The tables `stacks` and `stack_modules`.

namespace cfgprof {

/// `module_ids` has the id of each `ModuleIndex` of the tree. Without it, those are the ids themselves.
Result<> insert_stacks(Connection& database, std::int64_t window, std::int64_t series, const StackTree& tree,
                       std::span<const std::int64_t> module_ids = {});
/// `module_ids` has the id of each of the blob's modules.
Result<> insert_packed_stacks(Connection& database, std::int64_t window, std::int64_t series, ByteView packed,
                              std::span<const std::int64_t> module_ids);

/// The ids of the modules of a row of `stacks`, as `unpack_stacks` takes them.
Result<std::vector<ModuleIndex>> modules_of_stacks(Connection& database, std::int64_t id);

/// See `EvidenceReader::stacks`.
Result<Evidence> sum_stored_stacks(Connection& database, const Selection& selection);

}  // namespace cfgprof
