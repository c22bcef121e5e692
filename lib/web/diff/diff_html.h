#pragma once

#include <string>

#include "base/result.h"
#include "model/profile/diff.h"

namespace cfgprof {

/// The tables, the flame graph if there is one, and the graphs of the most changed functions, as one page. Runs
/// Graphviz.
Result<std::string> diff_html(const Diff& diff);

}  // namespace cfgprof
