#pragma once

#include <string_view>

#include "query/names/name_match.h"

namespace cfgprof {

/// A name from a perf map or a jitdump, without the mark of the compiler's tier. All compilations of one function have
/// the same. `JS:*parse /app/a.js:3:9` has the function `parse`, and the place `/app/a.js:3:9`.
struct JitName {
  std::string_view function;
  std::string_view place;  // empty unless the runtime gives one

  friend bool operator==(const JitName&, const JitName&) = default;
};

/// Knows the names of V8, .NET and CPython. Any other name is all function.
JitName split_jit_name(std::string_view name);

/// Like `match_name`, but the tier and the place may be left out too.
NameMatch match_jit_name(std::string_view name, std::string_view typed);

}  // namespace cfgprof
