#include "model/profile/profile.h"

#include <array>

namespace cfgprof {

std::string_view name_of(Origin origin) {
  constexpr std::array<std::string_view, 4> kNames{"measured", "blended", "inferred", "static"};
  return kNames.at(static_cast<std::size_t>(origin));
}

std::string_view name_of(CountKind kind) {
  constexpr std::array<std::string_view, 3> kNames{"static", "estimated", "absolute"};
  return kNames.at(static_cast<std::size_t>(kind));
}

}  // namespace cfgprof
