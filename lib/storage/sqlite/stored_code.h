#pragma once

#include <cstdint>
#include <string>

#include "model/code/module.h"
#include "storage/sqlite/connection.h"

namespace cfgprof {

// What a writer needs in order to copy a build's code over a long time, and apart from its samples.

/// Whether this code is stored whole, from a file at least as large. It only reads, so no writer's lock holds it up.
Result<bool> holds_code(Connection& database, const Module& module, const std::string& code_hash,
                        std::uint64_t file_size);

/// Fails with ENOSPC if `bytes` more would leave no room on the disk for samples.
Result<> check_room_for_code(Connection& database, std::uint64_t bytes);

/// Deletes the pieces of a copy that will not be finished, and gives their room back.
Result<> discard_unfinished_code(Connection& database, const Module& module, std::uint64_t file_size);

/// If the database ships, offers the build's code again: its samples may have been shipped before it was whole.
Result<> offer_code_for_shipping(Connection& database, const Module& module);

}  // namespace cfgprof
