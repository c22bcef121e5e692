#pragma once

#include <string>

#include "base/files/file.h"

// A database's side files are those that SQLite keeps beside it: `-wal` and `-shm`.

namespace cfgprof {

/// Gives the side files of an open database its own permissions. SQLite would give them the writer's group, or keep the
/// mode of files that a deleted database left behind. If the database `is_new`, it is made private first, since it may
/// have been created in an empty file that others could read.
void protect_database_files(const std::string& path, bool is_new);

/// Takes a lock that stops other programs from deleting the side files when they close the database, for a process
/// that could not recreate them. Unlike a connection, the lock lets the database be deleted and recreated. Close the
/// descriptor only when the process has no connection to the database, since that drops SQLite's own locks.
FileDescriptor keep_side_files(const std::string& path);

/// Deletes the side files and then the database. In the other order, they could belong to a new database of that name.
void remove_database_files(const std::string& path);

}  // namespace cfgprof
