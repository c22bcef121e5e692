#pragma once

#include <span>
#include <string>
#include <string_view>

#include "base/files/file.h"
#include "storage/sqlite/connection.h"

namespace cfgprof {

/// SQL scripts; the Nth takes a database from version N - 1 to N.
using Migrations = std::span<const std::string_view>;
Migrations current_migrations();

/// Creates the database or brings it up to date. A foreign or newer one is refused and left untouched.
Result<Connection> open_for_writing(const std::string& path, Migrations migrations = current_migrations());
/// Never changes the file: an older database is read through temporary views, or migrated in a temporary copy.
Result<Connection> open_for_reading(const std::string& path, Migrations migrations = current_migrations());
/// Deletes a database that holds no run and no build's whole code, and that no other connection has open.
void remove_if_unused(const std::string& path);

// A confined process cannot create the side files through which readers and writers coordinate, so it calls one of
// these first. The returned descriptor, from `keep_side_files`, keeps them from being deleted.

/// Creates or migrates the database.
Result<FileDescriptor> prepare_confined_writing(const std::string& path);
/// A copied database lacks its side files. Errors are ignored, since opening it to read reports them later.
FileDescriptor prepare_confined_reading(const std::string& path);

}  // namespace cfgprof
