#pragma once

#include <string>

#include "base/files/file.h"

namespace cfgprof {

/// Where a file is, or would be made. Unlike a path, it cannot come to mean another folder.
struct FilePlace {
  FileDescriptor folder;          // opened with O_PATH
  std::string name;               // no symbolic link, unless `names_descriptor`
  bool names_descriptor = false;  // as /dev/stdout does: the file is one that a process has open
};

/// Follows links at the end of `path`, also to a file that does not exist. A link that another user has left in a
/// folder like /tmp is refused, as the kernel does with `fs.protected_symlinks`. Errors do not name `path`.
Result<FilePlace> find_place(const std::string& path);

/// A path to the very file that is open, for calls that refuse a descriptor opened with O_PATH or O_TMPFILE.
std::string path_of_descriptor(const FileDescriptor& file);

}  // namespace cfgprof
