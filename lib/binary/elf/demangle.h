#pragma once

#include <string>
#include <string_view>

namespace cfgprof {

/// A C++ or Rust symbol as its source spells it, without Rust's hashes. Any other symbol comes back as it is.
std::string demangle(std::string_view symbol);

}  // namespace cfgprof
