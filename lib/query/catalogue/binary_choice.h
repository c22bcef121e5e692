#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>

#include "query/catalogue/database.h"
#include "query/catalogue/query.h"

namespace cfgprof {

/// Whether the user means this file by `typed`: "libc.so.6" also matches "libc.so" and "libc".
bool matches_file_name(std::string_view file_name, std::string_view typed);

/// Whether an ELF file with this module and code hash is a copy of the stored build.
bool is_copy_of(const StoredBuild& build, const Module& file, const std::string& code_hash);

/// An indented line for each of the first few builds, to append to a message.
std::string build_listing(std::span<const StoredBuild> builds);

/// The builds that `--binary` selects. It is empty if the option was not given.
struct BinaryChoice {
  /// The ELF file that the option names.
  struct File {
    Module module;
    std::string code_hash;
    /// It is a copy of no sampled build, so it supplies the code of provisional builds that have its name.
    bool supplies_provisional = false;
  };

  std::set<std::string> identities;
  std::set<std::string> exact_identities;  // those matched by build-id or content, not just by name or path
  std::optional<File> file;

  [[nodiscard]] bool contains(const StoredBuild& build) const {
    return identities.contains(build.summary.module.identity);
  }
};

/// Matches `query.binary` against the builds. If none matches, the error lists them.
Result<BinaryChoice> choose_binary(const Query& query, const Database& database, std::span<const StoredBuild> builds);

/// The value of the label `command` that selects the chosen program's processes, and so its kernel time. Absent unless
/// exactly one program was chosen, it ran under one command name, and no other build has its file name.
Result<std::optional<std::string>> unique_command_of(const BinaryChoice& choice, std::span<const StoredBuild> builds,
                                                     std::span<const StoredRun> runs, const Selection& selection,
                                                     const Database& database);

/// The identities of those that are the kernel's.
std::set<std::string> kernels_among(std::span<const StoredBuild> builds);

}  // namespace cfgprof
