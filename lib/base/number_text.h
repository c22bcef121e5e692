#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace cfgprof {

/// `part / whole`, or 0 if `whole` is 0.
double share_of(double part, double whole);

/// Formats a share as 12.3%. Only exactly 0 and 1 give 0% and 100%; values next to them give <0.1% and >99.9%.
std::string percent(double share);

/// Formats a number as 1,234,567.
std::string grouped(std::uint64_t number);

/// Formats a number to three digits, as 1.23M.
std::string rounded(std::uint64_t number);

/// Formats a number with its noun, as "1 block" or "1,200 blocks".
std::string counted(std::uint64_t number, std::string_view noun);

}  // namespace cfgprof
