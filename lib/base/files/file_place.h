#pragma once

#include <string>

#include "base/files/file.h"

namespace cfgprof {

/// An open folder and a name in it, where a file is or would be created. Unlike a path, it cannot be redirected to
/// another folder by a rename or a new link.
struct FilePlace {
  FileDescriptor folder;          // opened with O_PATH
  std::string name;               // not a symbolic link, unless `names_descriptor`
  bool names_descriptor = false;  // as /dev/stdout does: the file is one that a process has open
};

/// Resolves `path`, following links at its end, even to a file that does not exist. A link that another user has left
/// in a folder like /tmp is refused, as the kernel does with `fs.protected_symlinks`. Errors do not name `path`.
Result<FilePlace> find_place(const std::string& path);

}  // namespace cfgprof
