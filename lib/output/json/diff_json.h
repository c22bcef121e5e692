#pragma once

#include <string>

#include "model/profile/diff.h"

namespace cfgprof {

std::string diff_json(const Diff& diff);

}  // namespace cfgprof
