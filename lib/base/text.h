#pragma once

#include <chrono>
#include <string>
#include <string_view>

namespace cfgprof {

/// Escapes untrusted text so that it is safe to show. Control characters and invalid UTF-8 become `\xNN`; characters
/// that reorder or hide text become `\uNNNN`. Applying it twice changes nothing more.
std::string printable(std::string_view text);

/// The same text, but with each byte that is not valid UTF-8 as `\xNN`.
std::string valid_utf8(std::string_view text);

/// The number of terminal columns that printable text takes.
std::size_t width_of(std::string_view text);

/// Printable text cut to at most `columns`, with an ellipsis at its end if it was longer.
std::string shortened(std::string_view text, std::size_t columns);

/// Changes only ASCII letters.
std::string lower_case(std::string_view text);

/// Whether the Levenshtein distance between the two is at most one edit for every four letters typed, up to three.
bool is_misspelling(std::string_view word, std::string_view typed);

/// Formats a time in UTC, as 2026-01-31T23:59:59Z.
std::string iso_time(std::chrono::sys_time<std::chrono::nanoseconds> time);

}  // namespace cfgprof
