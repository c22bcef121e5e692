#pragma once

#include <string>

#include "base/files/deferred_step.h"
#include "base/files/file.h"

namespace cfgprof {

/// Creates an unnamed file in $TMPDIR, for data that may not fit in memory. It vanishes when closed. An error message
/// begins "needs a temporary file", so the caller must put its subject in front.
Result<FileDescriptor> make_temporary_file();

/// `write_all`, with an error that says how to find more room.
Result<> write_temporary(const FileDescriptor& file, std::string_view bytes);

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
