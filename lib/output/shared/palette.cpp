#include "output/shared/palette.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "model/profile/heat.h"

namespace cfgprof {
namespace {

// Moreland's diverging map runs in straight lines through Msh, the polar form of CIELAB, from a blue to a light grey
// and on to a red.
struct Msh {
  double magnitude;
  double saturation;
  double hue;
};
constexpr Msh kCool{79.9979, 1.080014, -1.100081};
constexpr Msh kWarm{79.9927, 1.079851, 0.500092};
constexpr double kMiddleMagnitude = 88;

using Channels = std::array<double, 3>;  // sRGB, from 0 to 1

double to_gamma(double linear) {
  return linear > 0.0031308 ? (1.055 * std::pow(linear, 1 / 2.4)) - 0.055 : 12.92 * linear;
}

double to_linear(std::uint8_t channel) {
  const double value = channel / 255.0;
  return value > 0.04045 ? std::pow((value + 0.055) / 1.055, 2.4) : value / 12.92;
}

Channels to_srgb(const Msh& colour) {
  const double chroma = colour.magnitude * std::sin(colour.saturation);
  const double level = ((colour.magnitude * std::cos(colour.saturation)) + 16) / 116;
  const double x = 0.95047 * std::pow(level + (chroma * std::cos(colour.hue) / 500), 3);  // under the D65 white
  const double y = std::pow(level, 3);
  const double z = 1.08883 * std::pow(level - (chroma * std::sin(colour.hue) / 200), 3);
  return {to_gamma((3.2404542 * x) - (1.5371385 * y) - (0.4985314 * z)),
          to_gamma((-0.9692660 * x) + (1.8760108 * y) + (0.0415560 * z)),
          to_gamma((0.0556434 * x) - (0.2040259 * y) + (1.0572252 * z))};
}

Channels diverging(double position) {
  const Msh& end = position < 0.5 ? kCool : kWarm;
  // Grey has no hue. It gets one turned away from the end's, so that the colour seems to change at an even rate.
  const double turn = end.saturation * std::sqrt(std::pow(kMiddleMagnitude, 2) - std::pow(end.magnitude, 2)) /
                      (end.magnitude * std::sin(end.saturation));
  const double middle_hue = end.hue + (end.hue > -std::numbers::pi / 3 ? turn : -turn);
  const double outward = std::abs((2 * position) - 1);
  return to_srgb({.magnitude = std::lerp(kMiddleMagnitude, end.magnitude, outward),
                  .saturation = end.saturation * outward,
                  .hue = std::lerp(middle_hue, end.hue, outward)});
}

}  // namespace

// The usual 100 colours come from 33 points of the curve, interpolated to 256 levels and sampled short of both ends.
Colour heat_colour(unsigned step) {
  constexpr double kSegments = 32;
  const unsigned level = (std::min(step, kHottestStep) + 1) * 256 / (kHottestStep + 2);
  double segment = 0;
  const double within = std::modf(level / 255.0 * kSegments, &segment);
  const Channels before = diverging(segment / kSegments);
  const Channels after = diverging((segment + 1) / kSegments);
  const auto channel = [&](std::size_t i) {
    return static_cast<std::uint8_t>(std::lround(255 * std::lerp(before.at(i), after.at(i), within)));
  };
  return {channel(0), channel(1), channel(2)};
}

Colour text_colour_on(Colour background) {
  // WCAG's contrast ratio. The better of black and white is never below 4.5.
  const double luminance = (0.2126 * to_linear(background.red)) + (0.7152 * to_linear(background.green)) +
                           (0.0722 * to_linear(background.blue));
  return (luminance + 0.05) / 0.05 > 1.05 / (luminance + 0.05) ? kBlack : kWhite;
}

Colour mix(Colour from, Colour to, double position) {
  const auto between = [&](double a, double b) {
    return static_cast<std::uint8_t>(std::lround(std::lerp(a, b, position)));
  };
  return {between(from.red, to.red), between(from.green, to.green), between(from.blue, to.blue)};
}

std::string hex_of(Colour colour) { return fmt::format("#{:02x}{:02x}{:02x}", colour.red, colour.green, colour.blue); }

}  // namespace cfgprof
