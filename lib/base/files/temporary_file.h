#pragma once

#include "base/files/file.h"

namespace cfgprof {

/// A file with no name, in $TMPDIR, for what may not fit in memory. It vanishes when closed. Errors continue
/// a sentence that starts with what needs it.
Result<FileDescriptor> make_temporary_file();

/// `write_all`, with an error that says how to find more room.
Result<> write_temporary(const FileDescriptor& file, std::string_view bytes);

}  // namespace cfgprof
