#pragma once

#include <linux/perf_event.h>

#include <functional>

namespace cfgprof {

/// Calls `open`, which gives a descriptor or a negated errno, and calls it again without what an older kernel or the
/// PMU may have refused. Returns the last answer, and leaves `attr` as it was then.
int open_without_refused_features(perf_event_attr& attr, const std::function<int(perf_event_attr&)>& open);

}  // namespace cfgprof
