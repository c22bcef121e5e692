#pragma once

#include <string>

#include "base/files/deferred_step.h"

namespace cfgprof {

/// A private folder for a confined process's temporary files. It goes when this is destroyed, or the process dies.
class ScratchFolder {
 public:
  /// Also points TMPDIR and SQLITE_TMPDIR at it. SQLite reads those once, so call this before any database is opened.
  /// Where no folder can be made there is none, since most commands need no temporary file.
  static ScratchFolder make();

  /// Empty if there is none.
  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_;
  DeferredStep removal_;
};

}  // namespace cfgprof
