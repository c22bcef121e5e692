#pragma once

#include <string>

namespace cfgprof {

/// The dashboard: one HTML document that holds no data, and asks its server for it.
std::string dashboard_html();

}  // namespace cfgprof
