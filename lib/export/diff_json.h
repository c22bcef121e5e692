#pragma once

#include <string>

#include "model/diff.h"

namespace cfgprof {

std::string diff_json(const Diff& diff);

}  // namespace cfgprof
