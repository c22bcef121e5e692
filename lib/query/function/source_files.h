#pragma once

#include <sys/types.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "binary/debug/debug_search.h"
#include "model/code/source_map.h"

namespace cfgprof {

/// Reads and caches the source files of one build.
class SourceFiles {
 public:
  /// `debug_file` is the file with the build's DWARF. A source file that is newer causes a warning. The owner is
  /// absent for a JIT's lines, which anyone may have written.
  SourceFiles(DebugSearch search, std::string build_id, std::string debug_file, std::optional<uid_t> debug_file_owner)
      : search_(std::move(search)),
        build_id_(std::move(build_id)),
        debug_file_(std::move(debug_file)),
        debug_file_owner_(debug_file_owner) {}

  /// Adds the text to each line, and a few lines of context. The lines of an unreadable file stay as they are.
  std::vector<SourceLine> with_text(const SourceMap& source, std::vector<SourceLine> lines);

 private:
  const std::vector<std::string>& lines_of(const std::string& path);
  [[nodiscard]] std::vector<std::string> find_and_read(const std::string& path) const;

  DebugSearch search_;
  std::string build_id_;
  std::string debug_file_;
  std::optional<uid_t> debug_file_owner_;
  std::map<std::string, std::vector<std::string>> files_;
  std::size_t cached_lines_ = 0;
};

}  // namespace cfgprof
