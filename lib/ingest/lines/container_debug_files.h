#pragma once

#include <vector>

#include "collect/aggregate/batch_sink.h"
#include "ingest/code/code_archive.h"

namespace cfgprof {

/// Opens the files that may hold a binary's debug information, where its process sees them and we do not: the binary
/// itself if it has DWARF, and otherwise those that its build-id and its .gnu_debuglink name. The likeliest comes
/// first.
std::vector<FileDescriptor> open_container_debug_files(const MappedFile& binary, const FileOutline& outline);

}  // namespace cfgprof
