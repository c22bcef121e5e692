#pragma once

#include <optional>
#include <vector>

#include "model/profile/profile.h"
#include "model/profile/sample_profile.h"

namespace cfgprof {

/// Whose debug information it is. Each encodes discriminators differently, and GCC changed its encoding in version 16.
enum class LineDialect : std::uint8_t { Clang, Gcc, Gcc16 };

/// The instructions of one compiled function, grouped by the source places that a compiler looks up in a profile. It
/// points into the function's profile.
struct LinePlaces {
  /// The function's own body, which comes first, or one inlined call.
  struct Scope {
    const SourceFunction* function = nullptr;
    std::optional<std::uint32_t> parent;  // always a lower index
    Place call;                           // where the parent calls it
    double instructions = 0;              // executed in this scope and in those inlined into it
    double entries = 0;
  };
  struct Line {
    std::uint32_t scope = 0;
    Place place;
    double count = 0;
  };

  std::vector<Scope> scopes;
  std::vector<Line> lines;
  std::vector<std::optional<std::uint32_t>> line_of;  // for each instruction
};

/// The result has no lines if the debug information does not say where the function is declared.
LinePlaces place_lines(const FunctionProfile& function, LineDialect dialect);

}  // namespace cfgprof
