#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "storage/evidence_reader.h"
#include "storage/rows/code_chunks.h"
#include "storage/sqlite/connection.h"

// The tables `source_lines` and `debug_sections`, which keep what readers need of a build's debug file.

namespace cfgprof {

/// The id of the module with this identity, if its stored code has this hash.
Result<std::optional<std::int64_t>> module_with_code(Connection& database, const std::string& identity,
                                                     const std::string& code_hash);
/// The id of the module with this identity, if its debug sections are stored.
Result<std::optional<std::int64_t>> module_with_debug_extract(Connection& database, const std::string& identity);

/// Whether the lines of all this code are stored, in one row.
Result<bool> holds_lines(Connection& database, std::int64_t module, ElfRange range);
/// Of two with the same start, the longer stays.
Result<> store_lines(Connection& database, std::int64_t module, const PackedLines& lines);

/// The chunk at offset 0 is stored last, or with all the others. Without it they are of an unfinished copy.
Result<bool> holds_debug_sections(Connection& database, std::int64_t module);
Result<> discard_debug_chunks(Connection& database, std::int64_t module);
Result<std::int64_t> count_debug_chunks(Connection& database, std::int64_t module, std::uint64_t file_size);
/// Of all builds, as compressed.
Result<std::int64_t> stored_debug_bytes(Connection& database);
/// The chunks of two files must not mix, so discard those that are there first.
Result<> store_debug_chunk(Connection& database, std::int64_t module, std::uint64_t file_size, const CodeChunk& chunk);

/// See `EvidenceReader::debug_extract`.
Result<std::optional<DebugExtract>> read_debug_extract(Connection& database, const std::string& identity);

}  // namespace cfgprof
