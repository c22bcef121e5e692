#pragma once

#include <cstddef>
#include <cstdint>

#include "model/profile/heat.h"

namespace cfgprof {

enum class EdgeLabels : std::uint8_t { Percent, Weight };

/// The command-line options that change how a profile is displayed.
struct ViewOptions {
  HeatScale heat = HeatScale::Relative;
  EdgeLabels edge_labels = EdgeLabels::Percent;
  bool colour = false;          // in text views
  unsigned columns = 0;         // the terminal's width; 0 for no limit
  std::size_t max_blocks = 60;  // a function with more blocks has its coldest ones folded
};

}  // namespace cfgprof
