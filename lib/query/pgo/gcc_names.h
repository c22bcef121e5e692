#pragma once

#include <string>

namespace cfgprof {

/// GCC's DWARF can name a constructor or destructor by its unified variant (`C4`, `D4`), of which there is no code.
/// This gives the variant that GCC compiles and looks for (`C2`, `D2`). Any other name is returned unchanged.
std::string compiled_variant(const std::string& linkage_name);

/// A name for one of several static functions that share `name`. GCC 16 keeps one file for each name in a profile. It
/// removes this suffix after reading that file's name, and then finds the function by its name and file.
std::string namesake_in_file(const std::string& name, const std::string& file);

}  // namespace cfgprof
