#include "web/dashboard/dashboard_page.h"

#include <fmt/core.h>

#include "embedded.h"

namespace cfgprof {

std::string dashboard_html() {
  return fmt::format(fmt::runtime(embedded::dashboard_html()), fmt::arg("style", embedded::dashboard_css()),
                     fmt::arg("script", embedded::dashboard_js()));
}

}  // namespace cfgprof
