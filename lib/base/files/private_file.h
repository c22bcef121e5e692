#pragma once

#include <sys/types.h>

#include <string>

#include "base/process/users.h"
#include "base/result.h"

namespace cfgprof {

/// Makes an empty file that only its owner may read, unless `path` exists. Under sudo the owner is the calling user,
/// if that user may write the folder. `Connection::open` does this for every database. Errors do not name `path`.
Result<> create_private_file(const std::string& path);

/// Who owns `path`, or will once `create_private_file` has made it.
User owner_of_private_file(const std::string& path);

/// The mode that `create_private_file` gives a file, before the umask.
mode_t private_file_mode();

/// Makes later private files readable by their group too, as the service's database must be.
void share_private_files_with_group();

}  // namespace cfgprof
