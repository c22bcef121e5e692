#pragma once

#include <linux/perf_event.h>

#include <functional>

namespace cfgprof {

/// Calls `open`, which returns a descriptor or a negated errno, and retries without the features that an older kernel
/// or the PMU may have refused. Returns the last result, and leaves `attr` as it was for that call.
int open_without_refused_features(perf_event_attr& attr, const std::function<int(perf_event_attr&)>& open);

}  // namespace cfgprof
