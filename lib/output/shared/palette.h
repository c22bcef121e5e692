#pragma once

#include <cstdint>
#include <string>

namespace cfgprof {

struct Colour {
  std::uint8_t red = 0;
  std::uint8_t green = 0;
  std::uint8_t blue = 0;
};

constexpr Colour kBlack{0, 0, 0};
constexpr Colour kWhite{255, 255, 255};

/// The cool-to-warm map, for a step from 0 to `kHottestStep`.
Colour heat_colour(unsigned step);

/// Black or white, whichever reads better on the background.
Colour text_colour_on(Colour background);

/// `from` at 0, `to` at 1.
Colour mix(Colour from, Colour to, double position);

/// As #rrggbb.
std::string hex_of(Colour colour);

}  // namespace cfgprof
