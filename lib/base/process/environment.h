#pragma once

#include <cstdlib>
#include <string>

namespace cfgprof {

/// An environment variable, or `otherwise` if it is unset or empty.
inline std::string environment(const char* name, const std::string& otherwise = {}) {
  const char* const value = std::getenv(name);
  return value == nullptr || *value == '\0' ? otherwise : value;
}

}  // namespace cfgprof
