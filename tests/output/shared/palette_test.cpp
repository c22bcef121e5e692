#include "output/shared/palette.h"

#include <rapidcheck.h>

#include "model/profile/heat.h"
#include "support/check.h"

namespace cfgprof::test {
namespace {

unsigned step(std::uint64_t count, std::uint64_t maximum, HeatScale scale) {
  return HeatMeter(Frequency(maximum), scale).step(Frequency(count));
}

TEST_CASE("the palette is the cool-to-warm map") {
  const std::vector<std::pair<unsigned, std::string>> known{
      {0, "#3d50c3"},  {11, "#5f7fe8"}, {22, "#85a8fc"}, {33, "#abc8fd"}, {44, "#cedaeb"}, {50, "#dedcdb"},
      {55, "#ead5c9"}, {66, "#f7b99e"}, {77, "#f29072"}, {88, "#dc5d4a"}, {99, "#b70d28"}};
  for (const auto& [at, colour] : known) CHECK(hex_of(heat_colour(at)) == colour);
  CHECK(hex_of(text_colour_on(heat_colour(0))) == "#ffffff");
  CHECK(hex_of(text_colour_on(heat_colour(50))) == "#000000");
  CHECK(hex_of(text_colour_on(heat_colour(99))) == "#ffffff");
}

TEST_CASE("heat is logarithmic, and relative heat spans at most 14 octaves") {
  CHECK(step(1 << 10, 1 << 30, HeatScale::Absolute) == 33);
  CHECK(step(1 << 28, 1 << 30, HeatScale::Absolute) == 92);
  CHECK(step(1 << 28, 1 << 30, HeatScale::Relative) == 85);
  CHECK(step(1 << 16, 1 << 30, HeatScale::Relative) == 0);
  CHECK(step(1, 1 << 30, HeatScale::Relative) == 0);
  CHECK(step(8, 512, HeatScale::Relative) == 33);
  for (const HeatScale scale : {HeatScale::Relative, HeatScale::Absolute}) {
    CHECK(step(0, 0, scale) == 0);
    CHECK(step(0, 1, scale) == 0);
    CHECK(step(1, 1, scale) == 99);
    CHECK(step(1, 2, scale) == 0);
    CHECK(rc::check([&](std::uint64_t a, std::uint64_t b, std::uint64_t maximum) {
      RC_ASSERT(step(std::min(a, b), maximum, scale) <= step(std::max(a, b), maximum, scale));
      RC_ASSERT(step(a, maximum, scale) <= kHottestStep);
    }));
  }
}

}  // namespace
}  // namespace cfgprof::test
