#pragma once

#include <string>

#include "model/profile/timeline.h"

namespace cfgprof {

std::string timeline_json(const Cfg& function, const Timeline& timeline);

}  // namespace cfgprof
