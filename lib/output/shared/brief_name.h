#pragma once

#include <string>
#include <string_view>

namespace cfgprof {

constexpr std::size_t kBriefNameColumns = 72;

/// A function's name, printable. If it is wider than `columns` it loses the contents of its brackets, from the
/// innermost out, and then its return type: `std::sort<…>(…)`. It may still be too wide.
std::string brief_name(std::string_view name, std::size_t columns = kBriefNameColumns);

}  // namespace cfgprof
