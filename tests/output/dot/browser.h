#pragma once

#include <string>

namespace cfgprof::test {

/// Opens a page in headless Chromium, runs `probe` (the body of a JavaScript function) after the page's own script, and
/// gives the text that it returns. A script error anywhere on the page fails the test.
std::string ask_browser(const std::string& page, const std::string& probe);

}  // namespace cfgprof::test
