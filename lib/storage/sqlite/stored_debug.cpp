#include "storage/sqlite/stored_debug.h"

#include <unistd.h>

#include "base/bytes/compression.h"

namespace cfgprof {
namespace {

std::int64_t sql_address(ElfAddress address) { return sql_count(raw(address)); }

}  // namespace

Result<std::optional<std::int64_t>> module_with_code(Connection& database, const std::string& identity,
                                                     const std::string& code_hash) {
  return database.find_integer("SELECT id FROM modules WHERE identity = ? AND code_hash = ?", {identity, code_hash});
}

Result<std::optional<std::int64_t>> module_with_debug_extract(Connection& database, const std::string& identity) {
  return database.find_integer(
      "SELECT id FROM modules JOIN debug_sections ON module = id WHERE identity = ? AND file_offset = 0", {identity});
}

Result<bool> holds_lines(Connection& database, std::int64_t module, ElfRange range) {
  ASSIGN_OR_RETURN(const auto end,
                   database.find_integer("SELECT end_address FROM source_lines WHERE module = ? AND address <= ? "
                                         "ORDER BY address DESC LIMIT 1",
                                         {module, sql_address(range.start)}));
  return end && *end >= sql_address(range.end);
}

Result<> store_lines(Connection& database, std::int64_t module, const PackedLines& lines) {
  return database.run(
      "INSERT INTO source_lines VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE "
      "SET end_address = excluded.end_address, packed = excluded.packed WHERE excluded.end_address > end_address",
      {module, sql_address(lines.range.start), sql_address(lines.range.end), ByteView(lines.compressed)});
}

Result<bool> holds_debug_sections(Connection& database, std::int64_t module) {
  ASSIGN_OR_RETURN(
      const auto found,
      database.find_integer("SELECT 1 FROM debug_sections WHERE module = ? AND file_offset = 0", {module}));
  return found.has_value();
}

Result<> discard_debug_chunks(Connection& database, std::int64_t module) {
  return database.run("DELETE FROM debug_sections WHERE module = ?", {module});
}

Result<std::int64_t> count_debug_chunks(Connection& database, std::int64_t module, std::uint64_t file_size) {
  return database.integer("SELECT count(*) FROM debug_sections WHERE module = ? AND file_size = ?",
                          {module, sql_count(file_size)});
}

Result<std::int64_t> stored_debug_bytes(Connection& database) {
  return database.integer("SELECT ifnull(sum(length(bytes)), 0) FROM debug_sections");
}

Result<> store_debug_chunk(Connection& database, std::int64_t module, std::uint64_t file_size, const CodeChunk& chunk) {
  return database.run("INSERT INTO debug_sections VALUES (?, ?, ?, ?)",
                      {module, sql_count(file_size), sql_count(raw(chunk.offset)), ByteView(chunk.compressed)});
}

Result<std::optional<DebugExtract>> read_debug_extract(Connection& database, const std::string& identity) {
  DebugExtract extract;
  RETURN_IF_ERROR(database.each_row(
      "SELECT d.file_size, file_offset, bytes FROM debug_sections d JOIN modules ON module = id WHERE identity = ?",
      {identity}, [&](const SqlRow& row) -> Result<> {
        if (!extract.sections.is_open()) {
          ASSIGN_OR_RETURN(extract.sections, make_memory_file("stored debug sections"));
          if (::ftruncate(extract.sections.get(), row.integer(0)) != 0)
            return fail_errno("cannot unpack debug sections");
        }
        const Result<Bytes> plain = decompress(row.blob(2), CodeChunk::kMaxBytes);
        if (!plain) return database.damaged(plain.error().message);
        if (::pwrite(extract.sections.get(), plain->data(), plain->size(), row.integer(1)) == std::ssize(*plain))
          return {};
        return fail_errno("cannot unpack debug sections");
      }));
  if (!extract.sections.is_open()) return std::nullopt;
  RETURN_IF_ERROR(database.each_row(
      "SELECT address, end_address, packed FROM source_lines JOIN modules ON module = id WHERE identity = ? "
      "AND address < end_address ORDER BY address",
      {identity}, [&](const SqlRow& row) {
        extract.lines.push_back({{ElfAddress{row.count(0)}, ElfAddress{row.count(1)}}, row.copy_of_blob(2)});
      }));
  return extract;
}

}  // namespace cfgprof
