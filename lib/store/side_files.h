#pragma once

#include <string>

namespace cfgprof {

/// For a writer that has the database open: lets nobody read its `-wal` and `-shm` files who may not read the database.
/// SQLite gives them the writer's group, and keeps the mode of those that a deleted database has left. If the
/// database `is_new`, it was perhaps made in an empty file that others could read, and becomes private first.
void protect_database_files(const std::string& path, bool is_new);

/// The side files go first, since afterwards they could be those of a new database of that name.
void remove_database_files(const std::string& path);

}  // namespace cfgprof
