#pragma once

#include <string_view>

#include "model/source.h"
#include "perf/data_description.h"

namespace cfgprof {

/// What a recorded event counts, as a source of plain samples: `Timer` or `Counter`. `cpu_id` is the recording's, and
/// gives raw codes their meaning.
Source plain_source_of(const RecordedEvent& event, std::string_view cpu_id);

}  // namespace cfgprof
