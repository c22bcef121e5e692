#pragma once

#include <optional>
#include <vector>

#include "model/profile/profile.h"
#include "model/profile/sample_profile.h"

namespace cfgprof {

/// They read a DWARF discriminator differently.
enum class Compiler : std::uint8_t { Clang, Gcc };

/// One machine function's instructions, grouped by the places that a compiler looks up. It keeps views into the
/// profile.
struct LinePlaces {
  /// The function's own body, which comes first, or one inlined call.
  struct Scope {
    const SourceFunction* function = nullptr;
    std::optional<std::uint32_t> parent;  // always earlier
    Place call;                           // in the parent
    double instructions = 0;              // executed in it and in its children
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

/// Has no lines if the debug information does not say where the function is declared.
LinePlaces place_lines(const FunctionProfile& function, Compiler compiler);

}  // namespace cfgprof
