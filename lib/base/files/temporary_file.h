#pragma once

#include "base/files/file.h"

namespace cfgprof {

/// Creates an unnamed file in $TMPDIR, for data that may not fit in memory. It vanishes when closed. An error message
/// begins "needs a temporary file", so the caller must put its subject in front.
Result<FileDescriptor> make_temporary_file();

/// `write_all`, with an error that says how to find more room.
Result<> write_temporary(const FileDescriptor& file, std::string_view bytes);

}  // namespace cfgprof
