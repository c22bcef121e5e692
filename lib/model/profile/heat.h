#pragma once

#include <cstdint>

#include "model/profile/frequency.h"

namespace cfgprof {

struct FunctionProfile;

enum class HeatScale : std::uint8_t {
  Relative,  // scales the maximum down to at most 2^14 first, so that counts in the billions are not all red
  Absolute,  // raw counts, as LLVM does
};

constexpr unsigned kHottestStep = 99;

/// Turns counts into steps from 0 to `kHottestStep`: round(99 * log2(count) / log2(maximum)).
class HeatMeter {
 public:
  HeatMeter(Frequency maximum, HeatScale scale);
  /// Measures against the function's hottest block.
  HeatMeter(const FunctionProfile& function, HeatScale scale);

  [[nodiscard]] unsigned step(Frequency count) const;

 private:
  Frequency maximum_;
  double octaves_;  // the number of doublings from step 0 to the hottest step
};

}  // namespace cfgprof
