#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <string_view>

namespace cfgprof {

/// The content of a source file. Absent if it cannot be read, is not text, is too large, or has another owner than the
/// required one. The path comes from a binary, so it may name anything.
std::optional<std::string> read_source_text(const std::string& path, std::optional<uid_t> required_owner = {});

/// Whose files alone may be read at the paths in a debug file. Another user's binary must not reveal our private files.
std::optional<uid_t> required_source_owner(uid_t debug_file_owner);

/// Whether a source file was written after the debug file. False if either is missing.
bool is_newer_than_build(const std::string& path, const std::string& debug_file);

/// SHA-256, as 32 bytes.
std::string digest_of_source(std::string_view text);

}  // namespace cfgprof
