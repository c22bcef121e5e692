#pragma once

#include <cstdint>
#include <string>

#include "model/code/module.h"
#include "storage/sqlite/connection.h"

namespace cfgprof {

// Helpers for a writer that copies a build's code in many small steps, separately from its samples.

/// Whether this code is stored whole, from a file at least as large. It only reads, so it never waits for a writer.
Result<bool> holds_code(Connection& database, const Module& module, const std::string& code_hash,
                        std::uint64_t file_size);

/// Fails with ENOSPC if `bytes` more would leave no room on the disk for samples.
Result<> check_room_for_code(Connection& database, std::uint64_t bytes);

/// Deletes the chunks of a copy that will not be finished, and shrinks the file.
Result<> discard_unfinished_code(Connection& database, const Module& module, std::uint64_t file_size);

/// If shipping is set up, queues the build's code for upload: its samples may have gone before the code was complete.
Result<> queue_code_for_upload(Connection& database, const Module& module);

}  // namespace cfgprof
