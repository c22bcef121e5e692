#pragma once

#include <string>

#include "base/files/file.h"

namespace cfgprof {

/// For a writer that has the database open: lets nobody read its `-wal` and `-shm` files who may not read the database.
/// SQLite gives them the writer's group, and keeps the mode of those that a deleted database has left. If the
/// database `is_new`, it was perhaps made in an empty file that others could read, and becomes private first.
void protect_database_files(const std::string& path, bool is_new);

/// For a process that could not make the side files again. Other programs delete them when they close the database,
/// but not while the result is open. Unlike an open connection, it does not hold on to what the side files say, so the
/// database can still be deleted and made anew. Close it only when the process has no connection to the database.
FileDescriptor keep_side_files(const std::string& path);

/// The side files go first, since afterwards they could be those of a new database of that name.
void remove_database_files(const std::string& path);

}  // namespace cfgprof
