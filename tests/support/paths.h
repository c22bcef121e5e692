#pragma once

#include <string>
#include <string_view>

namespace cfgprof::test {

std::string source_path(std::string_view relative);
std::string build_path(std::string_view relative);
/// In the folder of public test files that may lie beside the checkout.
std::string shared_path(std::string_view relative);

}  // namespace cfgprof::test
