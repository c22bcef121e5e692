#pragma once

#include <span>
#include <string>

#include "model/profile/summary.h"

namespace cfgprof {

// Each is a whole document, and ends with a newline.

std::string top_json(const Ranking& ranking);
std::string builds_json(std::span<const BuildSummary> builds, const Measure& measure);
std::string labels_json(std::span<const LabelSummary> labels);
std::string status_json(const Status& status);

}  // namespace cfgprof
