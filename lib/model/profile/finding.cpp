#include "model/profile/finding.h"

#include <array>

namespace cfgprof {

std::string_view name_of(FindingKind kind) {
  constexpr std::array<std::string_view, 6> kNames{"mispredicted",    "unbiased", "taken_hot_path",
                                                   "dominant_target", "loop",     "surprise"};
  return kNames.at(static_cast<std::size_t>(kind));
}

}  // namespace cfgprof
