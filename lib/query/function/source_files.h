#pragma once

#include <sys/types.h>

#include <map>
#include <string>
#include <vector>

#include "binary/debug/debug_search.h"
#include "model/code/source_map.h"

namespace cfgprof {

/// The text of one build's source files, each read once.
class SourceFiles {
 public:
  /// Warns of a file that was changed after `debug_file`, which `author` owns.
  SourceFiles(DebugSearch search, std::string build_id, std::string debug_file, uid_t author)
      : search_(std::move(search)),
        build_id_(std::move(build_id)),
        debug_file_(std::move(debug_file)),
        author_(author) {}

  /// The same lines with their text, and with a few lines around each. A file that cannot be read changes nothing.
  std::vector<SourceLine> with_text(const SourceMap& source, std::vector<SourceLine> lines);

 private:
  const std::vector<std::string>& lines_of(const std::string& path);
  [[nodiscard]] std::vector<std::string> find_and_read(const std::string& path) const;

  DebugSearch search_;
  std::string build_id_;
  std::string debug_file_;
  uid_t author_;
  std::map<std::string, std::vector<std::string>> files_;
  std::size_t cached_lines_ = 0;
};

}  // namespace cfgprof
