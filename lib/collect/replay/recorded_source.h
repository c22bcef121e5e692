#pragma once

#include <string_view>

#include "collect/replay/data_description.h"
#include "model/evidence/source.h"

namespace cfgprof {

/// What a recorded event counts, as a source of plain samples: `Timer` or `Counter`. `cpu_id` is the recording's, and
/// gives raw codes their meaning.
Source plain_source_of(const RecordedEvent& event, std::string_view cpu_id);

}  // namespace cfgprof
