#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <string>

namespace cfgprof {

/// A call as the source has it, whether or not it was inlined, and one function that it reaches.
struct SourceCall {
  std::string caller;
  std::uint32_t start_line = 0;  // of the caller
  std::uint32_t line = 0;
  std::string callee;

  friend auto operator<=>(const SourceCall&, const SourceCall&) = default;
};

/// How often each call was made. This is all that Go's profile-guided optimisation goes by.
using SourceCalls = std::map<SourceCall, double>;

}  // namespace cfgprof
