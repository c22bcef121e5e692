#include "model/profile/heat.h"

#include <algorithm>
#include <cmath>

#include "model/profile/profile.h"

namespace cfgprof {
namespace {

constexpr double kRelativeOctaves = 14;

Frequency hottest_count(const FunctionProfile& function) {
  Frequency hottest;
  for (const BlockProfile& block : function.blocks) hottest = std::max(hottest, block.count);
  return hottest;
}

}  // namespace

HeatMeter::HeatMeter(Frequency maximum, HeatScale scale)
    : maximum_(maximum), octaves_(std::log2(std::max(maximum.to_double(), 1.0))) {
  if (scale == HeatScale::Relative) octaves_ = std::min(octaves_, kRelativeOctaves);
}

HeatMeter::HeatMeter(const FunctionProfile& function, HeatScale scale) : HeatMeter(hottest_count(function), scale) {}

unsigned HeatMeter::step(Frequency count) const {
  if (count == Frequency()) return 0;
  if (count >= maximum_) return kHottestStep;  // which also keeps a maximum of 0 or 1 out of the division
  const double scaled_log = octaves_ + std::log2(count.to_double() / maximum_.to_double());
  return static_cast<unsigned>(std::lround(kHottestStep * std::max(scaled_log, 0.0) / octaves_));
}

}  // namespace cfgprof
