#pragma once

#include <cstdint>
#include <string_view>

namespace cfgprof {

/// How well a function's name fits what the user typed, best first.
enum class NameMatch : std::uint8_t {
  Exact,
  Shortened,   // typed without its scope, parameters, template arguments or clone suffix
  AsInSource,  // a method of Rust or Go, with its type or trait spelled in another way
  OtherCase,
  BareAddress,  // hex digits without 0x, as listings print them
  Similar,      // only a suggestion: part of the name, or a misspelling
  None,
};

NameMatch match_name(std::string_view name, std::string_view typed);

}  // namespace cfgprof
