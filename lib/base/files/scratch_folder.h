#pragma once

#include <string>

#include "base/files/deferred_step.h"

namespace cfgprof {

/// A private folder for a confined process's temporary files. It is removed when this is destroyed, or the process
/// dies.
class ScratchFolder {
 public:
  /// Also points TMPDIR and SQLITE_TMPDIR at it. SQLite reads those once, so call this before any database is opened.
  /// Failing to create the folder is not an error, since most commands need no temporary file.
  static ScratchFolder make();

  /// Empty if the folder could not be created.
  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_;
  DeferredStep removal_;
};

}  // namespace cfgprof
