#pragma once

#include <sys/types.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "binary/debug/debug_info.h"
#include "binary/debug/debug_search.h"
#include "model/code/source_map.h"

namespace cfgprof {

/// Reads and caches the source files of one build.
class SourceFiles {
 public:
  SourceFiles(DebugSearch search, std::string build_id) : search_(std::move(search)), build_id_(std::move(build_id)) {}

  /// Adds the text to each line, and a few lines of context. The lines of an unreadable file stay as they are.
  /// `source` must come from `debug`, which must be the same at each call.
  std::vector<SourceLine> with_text(const DebugInfo& debug, const SourceMap& source, std::vector<SourceLine> lines);

 private:
  const std::vector<std::string>& lines_of(const DebugInfo& debug, const std::string& path);
  /// Where --source-dir may have the file.
  [[nodiscard]] std::vector<std::string> other_places_of(const std::string& path) const;
  [[nodiscard]] std::optional<std::string> find_and_read(const DebugInfo& debug, const std::string& path) const;
  /// For stored lines, which have usually outlived an edit.
  [[nodiscard]] std::optional<std::string> find_version(const std::string& path, const SourceVersion& version) const;

  DebugSearch search_;
  std::string build_id_;
  std::map<std::string, std::vector<std::string>> files_;
  std::size_t cached_lines_ = 0;
};

}  // namespace cfgprof
