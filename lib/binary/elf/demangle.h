#pragma once

#include <string>
#include <string_view>

namespace cfgprof {

/// Demangles a C++ or Rust symbol, leaving out Rust's hashes. Any other symbol is returned unchanged.
std::string demangle(std::string_view symbol);

}  // namespace cfgprof
