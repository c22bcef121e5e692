#pragma once

#include "base/result.h"
#include "model/code/named_function.h"

namespace cfgprof {

/// The column `code` of both stores' table `functions`, whose format is in docs/internals/storage.md.
Bytes pack_compiled_code(const CompiledCode& code);

/// A row of that table. `packed_code` is empty if the function's bytes are not known.
Result<NamedFunction> unpack_function(FileOffset start, std::string_view name, ByteView packed_code);

}  // namespace cfgprof
