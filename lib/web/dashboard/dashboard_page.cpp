#include "web/dashboard/dashboard_page.h"

#include <fmt/core.h>

namespace cfgprof {
namespace embedded {
std::string_view dashboard_html();
std::string_view dashboard_css();
std::string_view dashboard_js();
}  // namespace embedded

std::string dashboard_html() {
  return fmt::format(fmt::runtime(embedded::dashboard_html()), fmt::arg("style", embedded::dashboard_css()),
                     fmt::arg("script", embedded::dashboard_js()));
}

}  // namespace cfgprof
