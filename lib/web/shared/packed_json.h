#pragma once

#include <string>
#include <string_view>

namespace cfgprof {

/// JSON as it is embedded in a page: deflated, in base64. A page unpacks only what is on view.
std::string packed_for_page(std::string_view json);

}  // namespace cfgprof
