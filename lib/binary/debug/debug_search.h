#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "binary/debug/debug_file.h"
#include "binary/debug/stored_lines.h"
#include "binary/elf/elf_image.h"

namespace cfgprof {

/// Gives what a database has kept of a build's debug file.
using StoredLinesFinder = std::function<std::optional<StoredLines>(const ElfImage&)>;

/// The places to search that the user has chosen.
struct DebugSearch {
  std::vector<std::string> debug_directories;
  std::vector<std::string> source_directories;
  bool may_download = true;               // from debuginfod, if the user has configured it
  StoredLinesFinder find_stored_lines{};  // empty without a database
};

/// Finds the file with the DWARF of exactly this build, and opens it for reading. `paths` are where the binary has been
/// seen. The error says why each candidate was rejected, and what to do. The result may refer to `stored`, which must
/// then outlive it.
Result<DebugFile> find_debug_file(const ElfImage& image, std::span<const std::string> paths, const DebugSearch& search,
                                  const StoredLines* stored = nullptr);

/// Where the separate debug file of the binary at `binary` is looked for by default, the likeliest first. `link_name`
/// is from its .gnu_debuglink, or empty.
std::vector<std::string> usual_debug_paths(const std::string& binary, const std::string& build_id,
                                           std::string_view link_name);

/// Finds the separate debug files of this build, for their symbols. It never downloads, and is quick enough to call for
/// every sampled build: unless the user named directories, it looks only by build-id.
std::vector<std::string> find_symbol_files(const ElfImage& image, std::span<const std::string> paths,
                                           DebugSearch search);

/// Where a copy of a binary that was recorded at `path` may be, in search order: at that path, below the system's debug
/// directory, in perf's build-id cache, and in the system's build-id directories. `build_ids` are the spellings of its
/// build-id to try. The caller must check that a file is the right build.
std::vector<std::string> binary_candidates(const std::string& path, std::span<const std::string> build_ids);

/// Where perf may have kept the symbols of a kernel.
std::vector<std::string> kallsyms_candidates(const std::string& build_id);

}  // namespace cfgprof
